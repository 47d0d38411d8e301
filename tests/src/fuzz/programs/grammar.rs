//! Programs made from templates.

use fastrand::Rng;

/// Past this nesting, a rule takes only the alternatives that lead to no recursion.
const MAX_DEPTH: usize = 5;

/// A language's random programs.
pub struct Grammar {
    /// That of its source files.
    pub extension: &'static str,
    /// Each rule has a name, the number of its first alternatives that do not recurse, and the alternatives.
    /// `program` is the start. In a template, `«name»` expands a rule, with the indentation of its line, and
    /// `«3..9»` is a number in that range.
    pub rules: &'static [(&'static str, usize, &'static [&'static str])],
}

impl Grammar {
    /// A random program.
    pub fn generate(&self, rng: &mut Rng) -> String {
        self.expand("program", 0, rng)
    }

    fn expand(&self, name: &str, depth: usize, rng: &mut Rng) -> String {
        if let Some((low, high)) = name.split_once("..") {
            let [low, high] = [low, high].map(|bound| bound.parse::<i64>().expect("a range has numbers"));
            return rng.i64(low..high).to_string();
        }
        let &(_, plain, alternatives) =
            self.rules.iter().find(|rule| rule.0 == name).unwrap_or_else(|| panic!("no rule {name}"));
        let stops = rng.usize(..MAX_DEPTH) + 1 < depth;
        let mut rest = alternatives[rng.usize(..if stops { plain } else { alternatives.len() })];
        let mut text = String::new();
        while let Some((before, after)) = rest.split_once('«') {
            let (inner, after) = after.split_once('»').expect("a reference is closed");
            text += before;
            let line = text.rsplit('\n').next().unwrap_or_default();
            let indentation = format!("\n{}", &line[..line.len() - line.trim_start().len()]);
            text += &self.expand(inner, depth + 1, rng).replace('\n', &indentation);
            rest = after;
        }
        text + rest
    }
}
