//! Applies the files of `corrections/` to the library's source. docs/contributors/library-corrections.md gives the
//! format.

/// A module's lines, and the one from which the next anchor is sought.
struct Draft {
    lines: Vec<String>,
    cursor: usize,
}

impl Draft {
    /// Moves on to the next line that holds the anchor, which may be the present one.
    fn find(&mut self, anchor: &str) -> Result<usize, String> {
        let distance = self.lines[self.cursor..].iter().position(|line| line.contains(anchor));
        self.cursor += distance.ok_or_else(|| format!("no line holds `{anchor}`"))?;
        Ok(self.cursor)
    }

    fn change(&mut self, argument: &str) -> Result<(), String> {
        let (old, new) = argument.split_once(" => ").ok_or("`change` needs `OLD => NEW`")?;
        let at = self.find(old)?;
        self.lines[at] = self.lines[at].replacen(old, new, 1);
        Ok(())
    }

    fn replace(&mut self, argument: &str, body: &[&str]) -> Result<(), String> {
        let (first, last) = argument.split_once(" ... ").unwrap_or((argument, argument));
        let (first, last) = (self.find(first)?, self.find(last)?);
        let old = &self.lines[first..=last];
        let margin = margin_of(&old[0]);
        let mut new = Vec::new();
        for &line in body {
            match line.trim_start() {
                "" => new.push(String::new()),
                "@" => new.extend(old.iter().map(|old| format!("{}{old}", margin_of(line)))),
                _ => new.push(format!("{margin}{line}")),
            }
        }
        self.cursor = first + new.len();
        self.lines.splice(first..=last, new);
        Ok(())
    }
}

fn margin_of(line: &str) -> &str {
    &line[..line.len() - line.trim_start().len()]
}

/// The source with a file of corrections applied, or what is wrong with that file.
pub fn apply(source: &str, corrections: &str) -> Result<String, String> {
    let checksum = format!("checksum {:08x}", crc32fast::hash(source.as_bytes()));
    let mut commands =
        corrections.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).peekable();
    if commands.next() != Some(&checksum) {
        return Err(format!(
            "the module is not the one that was corrected. Drop the faults that it no longer has, check the others, \
             and make the first line `{checksum}`"
        ));
    }
    let mut draft = Draft { lines: source.lines().map(String::from).collect(), cursor: 0 };
    while let Some(command) = commands.next() {
        let body = std::iter::from_fn(|| commands.next_if(|line| line.starts_with('|')));
        let body: Vec<&str> = body.map(|line| line.get(2..).unwrap_or_default()).collect();
        match command.split_once(' ') {
            Some(("replace", argument)) => draft.replace(argument, &body)?,
            Some(("fault", _)) if body.is_empty() => draft.cursor = 0,
            Some(("find", anchor)) if body.is_empty() => _ = draft.find(anchor)?,
            Some(("change", argument)) if body.is_empty() => draft.change(argument)?,
            _ => return Err(format!("`{command}` is malformed")),
        }
    }
    Ok(draft.lines.join("\n") + "\n")
}
