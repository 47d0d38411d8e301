//! Refuses text that nests too deeply, from its tokens alone, so that later stages may recurse freely.

use ruff_python_ast::token::TokenKind;
use ruff_python_parser::{Mode, lexer};

use crate::SyntaxError;
use crate::source::Source;

/// These two are CPython's limits.
const MAX_BRACKETS: usize = 200;
const MAX_INDENTATION: usize = 100;
/// The most operators, calls, attributes and lambdas on one path down an expression.
const MAX_CHAIN: usize = 5000;

/// An upper bound on the height of the tree inside one pair of brackets.
#[derive(Default)]
struct Level {
    /// Operators in the current item.
    chain: usize,
    /// The highest bracketed part of the current item.
    inner: usize,
    /// The highest finished item.
    finished: usize,
    /// Lambdas whose colon is still to come: a comma among their parameters ends no item.
    open_lambdas: usize,
}

impl Level {
    fn height(&self) -> usize {
        self.finished.max(self.chain + self.inner)
    }
}

pub(crate) fn check(source: &Source) -> Result<(), SyntaxError> {
    let text = &source.text;
    let Some(message) = excess(text) else { return Ok(()) };
    // The lexer does not give out offsets, so look for the shortest prefix that is refused.
    let (mut accepted, mut refused) = (0, text.len());
    while refused - accepted > 1 {
        let middle = accepted.midpoint(refused);
        if excess(&text[..text.floor_char_boundary(middle)]).is_some() {
            refused = middle;
        } else {
            accepted = middle;
        }
    }
    Err(source.error_at(text.floor_char_boundary(accepted), message))
}

fn excess(text: &str) -> Option<String> {
    use TokenKind as T;
    let mut lexer = lexer::lex(text, Mode::Module);
    let (mut outer, mut level, mut indentation) = (Vec::new(), Level::default(), 0_usize);
    loop {
        match lexer.next_token() {
            T::EndOfFile => return None,
            T::Indent => indentation += 1,
            T::Dedent => indentation = indentation.saturating_sub(1),
            T::Lpar | T::Lsqb | T::Lbrace => outer.push(std::mem::take(&mut level)),
            closing @ (T::Rpar | T::Rsqb | T::Rbrace) => {
                let height = level.height();
                level = outer.pop().unwrap_or(level);
                // Braces are no operator, so the fields of an f-string do not add up.
                let is_brace = closing == T::Rbrace;
                level.inner = level.inner.max(height + usize::from(is_brace));
                level.chain += usize::from(!is_brace);
            }
            T::Newline | T::Semi => level = Level::default(),
            T::Comma if level.open_lambdas == 0 => {
                level = Level { finished: level.height(), ..Level::default() }
            }
            T::Lambda => (level.open_lambdas, level.chain) = (level.open_lambdas + 1, level.chain + 1),
            T::Colon => level.open_lambdas = level.open_lambdas.saturating_sub(1),
            T::Plus | T::Minus | T::Star | T::Slash | T::DoubleSlash | T::Percent | T::At | T::DoubleStar => {
                level.chain += 1;
            }
            T::Vbar | T::Amper | T::CircumFlex | T::LeftShift | T::RightShift | T::Tilde | T::Dot => {
                level.chain += 1;
            }
            T::Not | T::If | T::For | T::Await | T::Yield | T::Async | T::ColonEqual => level.chain += 1,
            _ => continue,
        }
        if outer.len() > MAX_BRACKETS {
            return Some(format!("too many nested parentheses (the limit is {MAX_BRACKETS})"));
        } else if indentation > MAX_INDENTATION {
            return Some(format!("too many levels of indentation (the limit is {MAX_INDENTATION})"));
        } else if level.height() > MAX_CHAIN {
            return Some(format!("expression is too deeply nested (the limit is {MAX_CHAIN} operators)"));
        }
    }
}
