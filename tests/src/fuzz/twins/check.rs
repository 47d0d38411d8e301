//! The `main` of a compiled batch: it runs one case natively and then in each JIT mode, and compares.

use std::process::ExitCode;
use std::time::Duration;

use fastrand::Rng;
use tracewright::{Array, Flow, Frame, Frozen, Gc, Site, Traced, TracedFn, opaque, run, traced};
use tracewright_jit::opt::Passes;

use super::world::{World, mix};
use tracewright::testing::run_with;

/// A generated function.
pub type Case = TracedFn<(Gc<World>, i64, i64, f64), Option<u64>>;

const ROUNDS: usize = 120;
/// Few rows of inputs recur, so that compiled paths are taken again.
const ROWS: usize = 10;
/// Every case ends within milliseconds, unless its code is wrong.
const PATIENCE: Duration = Duration::from_secs(120);

#[derive(Clone, Copy, Traced)]
struct Rounds {
    #[green]
    case: Case,
    #[green]
    site: Gc<Site>,
    world: Gc<World>,
    inputs: Gc<Frozen<i64>>,
    outputs: Gc<Array<u64>>,
    round: usize,
}

#[opaque(writes())]
fn digest(world: Gc<World>) -> u64 {
    world.digest()
}

#[traced]
impl Frame for Rounds {
    type Output = ();

    fn step(&mut self) -> Flow<()> {
        if self.round == ROUNDS {
            return Flow::Done(());
        }
        let (a, b) = (self.inputs.get(3 * self.round), self.inputs.get(3 * self.round + 1));
        let float = f64::from_bits(self.inputs.get(3 * self.round + 2) as u64);
        let result = self.case.call((self.world, a, b, float)).unwrap_or(1);
        self.outputs.set(self.round, mix(result, digest(self.world)));
        self.round += 1;
        Flow::Loop(self.site)
    }

    fn overflow() {
        panic!("no case recurses");
    }
}

/// A small number, a random one, or one next to the limit of some width.
pub(super) fn interesting(random: &mut Rng) -> i64 {
    match random.u8(..5) {
        0 | 1 => random.i64(-3..10),
        2 => random.i64(..),
        _ => {
            let limit = 1i64 << [7, 8, 15, 16, 31, 32, 53, 62, 63][random.usize(..9)];
            (if random.bool() { limit } else { limit.wrapping_neg() }).wrapping_add(random.i64(-1..=1))
        }
    }
}

fn inputs(seed: u64) -> Vec<i64> {
    let mut random = Rng::with_seed(seed);
    let mut row = || {
        let special = [0.0, -0.0, 0.5, -0.5, 1e300, -1e19, 1e19, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
        let float = special.get(random.usize(..20)).copied().unwrap_or(interesting(&mut random) as f64);
        [interesting(&mut random), interesting(&mut random), float.to_bits() as i64]
    };
    let rows: [[i64; 3]; ROWS] = std::array::from_fn(|_| row());
    (0..ROUNDS).flat_map(|_| rows[random.usize(..ROWS)]).collect()
}

fn outputs(case: Case, inputs: &[i64]) -> Vec<u64> {
    let (site, outputs) = (Site::new(), Array::new(ROUNDS));
    run(
        site,
        Rounds { case, site, world: World::new(), inputs: Frozen::from_slice(inputs), outputs, round: 0 },
    );
    outputs.iter().collect()
}

/// Compares a case in every mode, and gives its numbers of deoptimisations and bridges.
pub fn check(seed: u64, case: Case) -> Result<[u64; 2], String> {
    let inputs = inputs(seed);
    let expected = run_with("off", || outputs(case, &inputs)).0;
    let modes = [
        "threshold=1,bridge-threshold=1".to_owned(),
        format!("threshold=3,bridge-threshold=1000,stress-guards={seed}"),
        format!("threshold=2,bridge-threshold=2,stress-guards={},backend=eval", seed ^ 1),
        format!("threshold=5,bridge-threshold=1,stress-guards={},stress-gc={seed}", seed ^ 2),
        format!(
            "threshold=4,bridge-threshold=3,stress-guards={},disable={}",
            seed ^ 3,
            Passes::NAMES.join("+")
        ),
        "threshold=7,bridge-threshold=2,check-hints".to_owned(),
    ];
    modes.iter().try_fold([0, 0], |[deopts, bridges], jit| {
        let (found, stats) = run_with(jit, || outputs(case, &inputs));
        match found.iter().zip(&expected).position(|(found, expected)| found != expected) {
            Some(round) => {
                Err(format!("with --jit {jit}, round {round} differs: {:?}", &inputs[3 * round..][..3]))
            }
            None => Ok([deopts + stats.deopts, bridges + stats.bridges]),
        }
    })
}

/// Checks the case whose index is the process's argument.
pub fn main(cases: &[(u64, Case)]) -> ExitCode {
    let index: usize =
        std::env::args().nth(1).and_then(|text| text.parse().ok()).expect("the index of a case");
    std::thread::spawn(|| {
        std::thread::sleep(PATIENCE);
        eprintln!("the case does not end");
        std::process::exit(1);
    });
    match check(cases[index].0, cases[index].1) {
        Ok([deopts, bridges]) => {
            println!("{deopts} {bridges}");
            ExitCode::SUCCESS
        }
        Err(failure) => {
            eprintln!("{failure}");
            ExitCode::FAILURE
        }
    }
}
