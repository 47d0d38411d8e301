//! The prefixes that are in scope, as Namespaces in XML 1.0 has them. The default namespace has the empty prefix.

use hashbrown::HashMap;

use super::Settings;
use super::fault::{Fault, Parsed, append, owned, push};

const XML: &str = "http://www.w3.org/XML/1998/namespace";
const XMLNS: &str = "http://www.w3.org/2000/xmlns/";
/// It parts the items of a context. No legal document has it.
const FORM_FEED: char = '\x0C';

struct Binding {
    prefix: String,
    uri: String,
    /// The position of the binding of the same prefix that this one hides.
    hidden: Option<usize>,
}

#[derive(Default)]
pub(super) struct Namespaces {
    bindings: Vec<Binding>,
    in_force: HashMap<String, usize>,
}

/// The prefix that an attribute of this name declares, if it declares one.
#[inline]
pub(super) fn declared_prefix(name: &str) -> Option<&str> {
    let rest = name.strip_prefix("xmlns")?;
    if rest.is_empty() { Some(rest) } else { rest.strip_prefix(':') }
}

/// Whether RFC 3986 allows the character in a URI.
fn is_of_uris(character: char) -> bool {
    character.is_ascii_alphanumeric() || "-._~%!$&'()*+,;=:/?#[]@".contains(character)
}

impl Namespaces {
    pub fn count(&self) -> usize {
        self.bindings.len()
    }

    pub fn declare(&mut self, prefix: &str, uri: &str, separator: Option<char>) -> Parsed {
        let fault = match (prefix, uri) {
            (_, "") if !prefix.is_empty() => Fault::UndeclaringPrefix,
            ("xmlns", _) => Fault::ReservedPrefixXmlns,
            // The program could be made to split an expanded name in the wrong place.
            _ if separator.is_some_and(|it| uri.contains(it) && !is_of_uris(it)) => Fault::Syntax,
            ("xml", XML) => return self.bind(prefix, uri),
            ("xml", _) => Fault::ReservedPrefixXml,
            (_, XML | XMLNS) => Fault::ReservedNamespaceUri,
            _ => return self.bind(prefix, uri),
        };
        Err(fault.into())
    }

    fn bind(&mut self, prefix: &str, uri: &str) -> Parsed {
        self.in_force.try_reserve(1)?;
        let hidden = self.in_force.insert(owned(prefix)?, self.bindings.len());
        push(&mut self.bindings, Binding { prefix: owned(prefix)?, uri: owned(uri)?, hidden })
    }

    /// Ends the latest binding, and gives its prefix.
    pub fn undeclare(&mut self) -> String {
        let Some(Binding { prefix, hidden, .. }) = self.bindings.pop() else { return String::new() };
        match (hidden, self.in_force.get_mut(&prefix)) {
            (Some(hidden), Some(position)) => *position = hidden,
            _ => _ = self.in_force.remove(&prefix),
        }
        prefix
    }

    /// Appends the expanded name, if the name is in a namespace, and gives its length without the prefix.
    #[inline]
    pub fn expand(&self, name: &str, settings: Settings, target: &mut String) -> Parsed<Option<usize>> {
        let colon = name.bytes().position(|byte| byte == b':');
        let (prefix, local) = colon.map_or(("", name), |at| (&name[..at], &name[at + 1..]));
        let uri =
            match (self.in_force.get(prefix).map(|&position| self.bindings[position].uri.as_str()), prefix) {
                (None | Some(""), "") => return Ok(None),
                (Some(uri), _) => uri,
                (None, "xml") => XML,
                (None, _) => return Err(Fault::UnboundPrefix.into()),
            };
        let (start, separator) = (target.len(), settings.separator.flatten());
        target.try_reserve(uri.len() + name.len() + 2 * size_of::<char>())?;
        target.push_str(uri);
        target.extend(separator);
        target.push_str(local);
        let length = target.len() - start;
        if let Some(separator) = separator.filter(|_| settings.keeps_prefixes && !prefix.is_empty()) {
            target.push(separator);
            target.push_str(prefix);
        }
        Ok(Some(length))
    }

    /// What the parser of an external entity needs to know of the place of the reference: the bindings, if names are
    /// expanded, and the entity's name.
    pub fn context(&self, entity: &str, has_namespaces: bool) -> Parsed<String> {
        let in_force =
            self.bindings.iter().enumerate().filter(|(nth, it)| self.in_force.get(&it.prefix) == Some(nth));
        let bindings = in_force.map(|(_, binding)| (binding.prefix.as_str(), binding.uri.as_str()));
        let mut context = String::new();
        for (prefix, uri) in has_namespaces.then_some(("xml", XML)).into_iter().chain(bindings) {
            [prefix, "=", uri].into_iter().try_for_each(|part| append(&mut context, part))?;
            context.push(FORM_FEED);
        }
        append(&mut context, entity).map(|()| context)
    }

    pub fn restore(&mut self, context: &str) -> Parsed {
        let mut bindings = context.split(FORM_FEED).filter_map(|item| item.split_once('='));
        bindings.try_for_each(|(prefix, uri)| self.bind(prefix, uri))
    }
}
