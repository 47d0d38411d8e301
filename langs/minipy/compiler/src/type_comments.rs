//! The `# type:` comments, which `ast.parse` gives to type checkers if they ask.

use ruff_python_ast::token::{TokenKind, Tokens};
use ruff_text_size::{Ranged, TextSize};

#[derive(Default)]
pub(crate) struct TypeComments {
    /// Where each `# type: ignore` is, and what follows those words.
    pub ignores: Vec<(TextSize, String)>,
    /// The others, in order, each after the end of the code that it describes.
    types: Vec<(TextSize, String)>,
}

impl TypeComments {
    pub fn gather(text: &str, tokens: &Tokens) -> TypeComments {
        let (mut found, mut code_end) = (TypeComments::default(), TextSize::new(0));
        for token in tokens.iter() {
            match token.kind() {
                TokenKind::Comment => {
                    let words = text[token.range()][1..].trim_ascii_start();
                    let Some(words) = words.strip_prefix("type:").map(str::trim_ascii_start) else {
                        continue;
                    };
                    let continues_word = |next: char| next.is_ascii_alphanumeric() || !next.is_ascii();
                    match words.strip_prefix("ignore").filter(|tag| !tag.starts_with(continues_word)) {
                        Some(tag) => found.ignores.push((token.start(), tag.into())),
                        None => found.types.push((code_end, words.into())),
                    }
                }
                TokenKind::Comma | TokenKind::Newline | TokenKind::NonLogicalNewline | TokenKind::Indent => {}
                _ => code_end = token.end(),
            }
        }
        found
    }

    /// The first that describes code which ends between the two offsets, or at either.
    pub fn between(&self, first: TextSize, last: TextSize) -> Option<&str> {
        let (end, text) = self.types.get(self.types.partition_point(|(end, _)| *end < first))?;
        (*end <= last).then_some(text)
    }
}
