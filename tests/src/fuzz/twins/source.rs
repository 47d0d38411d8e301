//! Generated text with parts that can be pruned. A part is written `«simpler¦text»`, and parts nest.

/// Marks `text` as a part that may give way to `simpler`, which has no parts.
pub fn part(simpler: &str, text: &str) -> String {
    if text.len() <= simpler.len() { text.to_owned() } else { format!("«{simpler}¦{text}»") }
}

/// A part is known by the offset at which it starts.
#[derive(Clone)]
pub struct Source {
    marked: String,
    pruned: Vec<usize>,
}

impl Source {
    pub fn new(marked: String) -> Source {
        Source { marked, pruned: Vec::new() }
    }

    pub fn without(&self, parts: &[usize]) -> Source {
        Source { marked: self.marked.clone(), pruned: [&self.pruned, parts].concat() }
    }

    pub fn text(&self) -> String {
        self.render().0.lines().filter(|line| !line.is_empty()).flat_map(|line| [line, "\n"]).collect()
    }

    /// The parts that are left, longest first.
    pub fn parts(&self) -> Vec<usize> {
        let mut parts = self.render().1;
        parts.sort_by_key(|&(_, length)| std::cmp::Reverse(length));
        parts.into_iter().map(|(start, _)| start).collect()
    }

    fn render(&self) -> (String, Vec<(usize, usize)>) {
        let (mut text, mut parts) = (String::new(), Vec::new());
        // For each open part: its offset, where its text starts, and whether what is around it is shown.
        let mut open: Vec<(usize, usize, bool)> = Vec::new();
        let mut is_shown = true;
        for (offset, letter) in self.marked.char_indices() {
            match (letter, open.last().copied()) {
                ('«', _) => {
                    open.push((offset, text.len(), is_shown));
                    is_shown &= self.pruned.contains(&offset);
                }
                ('¦', Some((part, _, outer))) => is_shown = outer && !self.pruned.contains(&part),
                ('»', Some((part, start, outer))) => {
                    parts.extend(is_shown.then_some((part, text.len() - start)));
                    is_shown = outer;
                    open.pop();
                }
                _ => text.extend(is_shown.then_some(letter)),
            }
        }
        (text, parts)
    }
}
