//! How much memory and address space the process may have.

use std::path::Path;

use nix::sys::resource::{RLIM_INFINITY, Resource, getrlimit};

use crate::memory::page_size;

/// The limit on the process's address space, as `ulimit -v` sets it, or as `ulimit -d` does for the writable part.
pub fn address_space() -> Option<usize> {
    let limits = [Resource::RLIMIT_AS, Resource::RLIMIT_DATA].into_iter().flat_map(getrlimit);
    limits.map(|(soft, _)| soft).min().filter(|&soft| soft != RLIM_INFINITY).map(|soft| soft as usize)
}

/// The address space to set aside for something that would like `most`: under a limit, one part in `parts` of
/// that, in whole megabytes.
pub fn share_of_address_space(most: usize, parts: usize) -> usize {
    address_space().map_or(most, |limit| most.min((limit / parts).next_multiple_of(1 << 20)))
}

/// The machine's memory, or its container's if that is less.
pub fn memory() -> Option<usize> {
    // SAFETY: `sysconf` only reads. `nix` lacks this name on macOS.
    let pages = usize::try_from(unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) }).ok();
    let machine = pages.and_then(|pages| pages.checked_mul(page_size()));
    // Only Linux has this file.
    let groups = std::fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    machine.into_iter().chain(container_memory(&groups, Path::new("/sys/fs/cgroup"))).min()
}

/// The lowest limit of the process's control group and of those above it. Each line of `groups` reads
/// `number:controllers:path`, where version 2 names no controller.
///
/// A container often has its own group mounted as the root, while `path` is still the host's. So folders that do not
/// exist are passed over.
fn container_memory(groups: &str, mount: &Path) -> Option<usize> {
    let limit_of = |line: &str| {
        let (controllers, path) = line.split_once(':')?.1.split_once(':')?;
        let (root, file) = match controllers {
            "" => (mount.to_owned(), "memory.max"),
            _ if controllers.split(',').any(|name| name == "memory") => {
                (mount.join("memory"), "memory.limit_in_bytes")
            }
            _ => return None,
        };
        // A group without a limit has the word `max`.
        let read = |group| std::fs::read_to_string(root.join(group).join(file)).ok()?.trim().parse().ok();
        Path::new(path.trim_start_matches('/')).ancestors().filter_map(read).min()
    };
    groups.lines().filter_map(limit_of).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lowest_limit_on_the_way_to_the_group_holds() {
        let mount = std::env::temp_dir().join(format!("tracewright-groups-{}", std::process::id()));
        for (file, limit) in [
            ("memory.max", "9000"),
            ("pod/memory.max", "5000"),
            ("pod/job/memory.max", "max"),
            ("memory/memory.limit_in_bytes", "9223372036854771712"),
            ("memory/job/memory.limit_in_bytes", "7000"),
        ] {
            let file = mount.join(file);
            std::fs::create_dir_all(file.parent().unwrap()).unwrap();
            std::fs::write(file, format!("{limit}\n")).unwrap();
        }
        let limit = |groups| container_memory(groups, &mount);
        assert_eq!(limit("0::/pod/job\n"), Some(5000));
        assert_eq!(limit("0::/only/on/the/host\n"), Some(9000));
        assert_eq!(limit("5:cpu:/pod\n4:blkio,memory:/job\n"), Some(7000));
        assert_eq!([limit("5:cpu:/job\n"), limit("")], [None; 2]);
        std::fs::remove_dir_all(&mount).unwrap();
    }
}
