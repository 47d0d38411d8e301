//! Classes, whose methods a trace looks up while it is recorded and never again.

use tracewright::*;

use super::fields::Layout;
use super::values::Closure;

#[derive(Object)]
pub struct Class {
    pub name: Gc<Str>,
    pub layout: Layout,
    methods: Gc<Frozen<Value>>,
}

#[traced]
impl Class {
    #[opaque]
    pub fn new(name: Gc<Str>, methods: Args) -> Gc<Class> {
        let class = new!(Class { name, layout: Layout::new(), methods: Frozen::of(methods) });
        class.layout.belongs_to(class);
        class
    }

    pub fn method(class: Gc<Class>, name: Gc<Str>) -> Option<Gc<Closure>> {
        promote(class).find(name)
    }

    #[elidable]
    fn find(&self, name: Gc<Str>) -> Option<Gc<Closure>> {
        self.methods.iter().filter_map(Value::downcast::<Closure>).rfind(|method| method.code.name == name)
    }
}
