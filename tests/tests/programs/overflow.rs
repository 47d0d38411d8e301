//! A loop whose number passes a limit long after it has been compiled.

use tracewright::*;

#[derive(Clone, Copy, Traced)]
struct Counting { #[green] site: Gc<Site>, #[green] kind: u8, round: i64, sum: i64 }

#[opaque(writes())]
fn complain(round: i64) -> i64 {
    assert!(round < 100, "round {round} is one too many");
    0
}

#[traced]
impl Frame for Counting {
    type Output = i64;

    fn step(&mut self) -> Flow<i64> {
        let round = self.round;
        self.sum ^= match self.kind {
            b'a' => (i64::MAX - 99) + round,
            b's' => (99 - round as u64) as i64,
            b'm' => (round as u8 * 2) as i64,
            b'n' => -((-28 - round) as i8) as i64,
            b'l' => 1 << round,
            b'd' => 1000 / (100 - round),
            _ => complain(round),
        };
        self.round += 1;
        if round == 200 { Flow::Done(self.sum) } else { Flow::Loop(self.site) }
    }

    fn overflow() -> i64 { 0 }
}

fn main() {
    let mut arguments: Vec<String> = std::env::args().skip(1).collect();
    launch(Options::from_args(&mut arguments).unwrap(), || {
        let site = Site::new();
        println!("{}", run(site, Counting { site, kind: arguments[0].as_bytes()[0], round: 0, sum: 0 }));
    });
}
