//! A random graph of objects of every size, changed under stress and compared with a copy that has no collector.

use std::collections::HashSet;

use tracewright::{Array, Gc, Mut, Object, Value, new};

use crate::{Random, under_stress};

#[derive(Object)]
struct Vertex {
    id: usize,
    /// Edge 0, which takes the barrier of fields.
    first: Mut<Value>,
    rest: Gc<Array<Value>>,
}

impl Vertex {
    fn edge(&self, index: usize) -> Option<Gc<Vertex>> {
        if index == 0 { self.first.get() } else { self.rest.get(index - 1) }.downcast()
    }

    fn set_edge(&self, index: usize, target: Option<Gc<Vertex>>) {
        let value = target.map_or(Value::int(7), Value::object);
        if index == 0 { self.first.set(value) } else { self.rest.set(index - 1, value) }
    }
}

/// For each vertex ever made, the ids that its edges lead to.
type Model = Vec<Vec<Option<usize>>>;

fn make(model: &mut Model, random: &mut Random) -> Gc<Vertex> {
    tracewright::heap::safepoint();
    let most = [3, 3, 3, 3, 3, 40, 40, 1300][random.below(8)];
    let extra = random.below(most);
    model.push(vec![None; extra + 1]);
    new!(Vertex { id: model.len() - 1, first: Value::EMPTY, rest: Array::new(extra) })
}

fn wander(root: Gc<Vertex>, random: &mut Random) -> Gc<Vertex> {
    (0..random.below(12))
        .fold(root, |vertex, _| vertex.edge(random.below(vertex.rest.len() + 1)).unwrap_or(vertex))
}

/// Nothing here is a safepoint, so the handles may wait in a `Vec`.
fn check(root: Gc<Vertex>, model: &Model) -> usize {
    let (mut seen, mut waiting) = (HashSet::from([root.id]), vec![root]);
    while let Some(vertex) = waiting.pop() {
        assert_eq!(vertex.rest.len() + 1, model[vertex.id].len());
        for (index, &expected) in model[vertex.id].iter().enumerate() {
            assert_eq!(vertex.edge(index).map(|target| target.id), expected);
            waiting.extend(vertex.edge(index).filter(|target| seen.insert(target.id)));
        }
    }
    seen.len()
}

#[test]
fn the_heap_matches_a_model() {
    under_stress(|random| {
        let mut model = vec![vec![None; 101]];
        let root = new!(Vertex { id: 0, first: Value::EMPTY, rest: Array::new(100) });
        let mut most_reachable = 0;
        for step in 0..40_000 {
            let source = wander(root, random);
            let index = random.below(model[source.id].len());
            let target = match random.below(8) {
                0 => None,
                1..=3 => Some(wander(root, random)),
                _ => Some(make(&mut model, random)),
            };
            source.set_edge(index, target);
            model[source.id][index] = target.map(|target| target.id);
            if step % 500 == 0 {
                most_reachable = most_reachable.max(check(root, &model));
            }
        }
        let stats = tracewright::heap::stats();
        assert!(
            most_reachable > 200 && stats.major_collections > 10 && stats.steps > 10,
            "{most_reachable} {stats:?}"
        );
    });
}
