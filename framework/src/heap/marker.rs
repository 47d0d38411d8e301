//! Marking.
/// Finds the live objects.
pub struct Marker(());
#[allow(dead_code)]
impl Marker {
    pub(crate) fn word(&mut self, _: u64) {}
    pub(crate) fn conservative(&mut self, _: u64) {}
    pub(crate) fn is_marked(&self, _: usize) -> bool {
        true
    }
    pub(crate) fn is_major(&self) -> bool {
        false
    }
}
