//! Machine code as text. The `objdump` that comes with the linker does it, which keeps a disassembler out of
//! every VM's build. Without one, the bytes are shown.

use std::fmt::Write;
use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

const MACHINE: &[&str] =
    if cfg!(target_arch = "x86_64") { &["-m", "i386:x86-64", "-M", "intel"] } else { &["-m", "aarch64"] };

/// A text for each piece of code, with addresses counted from its start.
pub(super) fn disassemble(codes: &[&[u8]]) -> Vec<String> {
    static COUNT: AtomicU32 = AtomicU32::new(0);
    let name = format!("tracewright-code-{}-{}", std::process::id(), COUNT.fetch_add(1, Relaxed));
    let (folder, mut texts) = (std::env::temp_dir().join(name), vec![String::new(); codes.len()]);
    if DirBuilder::new().mode(0o700).create(&folder).is_ok() {
        run_objdump(&folder, codes, &mut texts);
        let _ = std::fs::remove_dir_all(folder);
    }
    for (text, code) in texts.iter_mut().zip(codes).filter(|(text, code)| text.is_empty() && !code.is_empty())
    {
        text.push_str("Install GNU objdump to see instructions.\n");
        for (row, bytes) in code.chunks(16).enumerate() {
            let bytes: String = bytes.iter().map(|byte| format!(" {byte:02x}")).collect();
            let _ = writeln!(text, "{:4x} {bytes}", row * 16);
        }
    }
    texts
}

fn run_objdump(folder: &Path, codes: &[&[u8]], texts: &mut [String]) -> Option<()> {
    let mut command = Command::new("objdump");
    command.args(["-D", "-b", "binary", "--no-show-raw-insn"]).args(MACHINE);
    for (index, code) in codes.iter().enumerate().filter(|(_, code)| !code.is_empty()) {
        std::fs::write(folder.join(format!("code{index}")), code).ok()?;
        command.arg(format!("code{index}"));
    }
    let output = command.current_dir(folder).stdin(Stdio::null()).output().ok()?;
    let mut current: Option<usize> = None;
    for line in String::from_utf8_lossy(&output.stdout).lines() {
        if let Some((offset, instruction)) = line.split_once(":\t") {
            let _ = writeln!(
                texts.get_mut(current?)?,
                "{:>4}  {}",
                offset.trim(),
                instruction.trim_end().replace("+riz*1", "")
            );
        } else if let Some(heading) = line.strip_prefix("code") {
            current = heading.split_once(':').and_then(|(index, _)| index.parse().ok());
        }
    }
    Some(())
}
