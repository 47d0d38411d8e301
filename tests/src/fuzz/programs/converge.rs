//! Random Converge programs. Most of their expressions may fail, and those in a `for` header backtrack.

use super::Grammar;

const PROGRAM: &str = "\
import Sys, Exceptions, Builtins
G := «small»
check := 0
func note(v):
    nonlocal check
    check := ((check * 31) + v.to_str().len() + (Builtins::Int.instantiated(v) & v % 1009 | 0)) % 1000003
    return v
class A:
    k := «small»
    func init(self, x):
        self.x := x
        «more slots»
    func m(self, a):
        «body»
class B(A):
    func m(self, a):
        return (exbi A.m(a)) - «inner»
func f(a, b := «small»):
    «body»
func g(a):
    «generator body»
func main():
    nonlocal G, f
    a, b, c, j, o, p := [«constant», «small», «small», 0, A.new(1), B.new(2)]
    l, d, s := [[«small», «small», «constant»], Dict{1 : 2}, \"ab\"]
    func h(x):
        nonlocal c
        return c := x + «inner»
    for i := 0.iter_to(«25..60»):
        try:
            «statement»
            «change»
            «statement»
            «statement»
            «change»
        catch Exceptions::Exception into e:
            note(e.instance_of.name.len())
        l.len() > 6 & l := l[ : 3]
        s.len() > 6 & s := s[ : 2]
    Sys::println(check, [a, b, c, l, d, s, G, o.x, p.x])
";

/// Converge programs for miniconverge.
#[rustfmt::skip]
pub const CONVERGE: Grammar = Grammar {
    extension: "cv",
    rules: &[
        ("program", 1, &[PROGRAM]),
        ("small", 2, &["«0..9»", "(«-5..100»)"]),
        ("constant", 7, &[
            "«small»", "«small»", "«small»", "«small»", "0.5", "(4611686018427387904 - «0..40»)", "(9223372036854775807 - «0..40»)",
        ]),
        ("variable", 3, &["a", "b", "c"]),
        ("object", 4, &["o", "p", "o", "(«test» & o | p)"]),
        ("slot", 4, &["x", "x", "x", "y"]),
        ("leaf", 6, &["«variable»", "«variable»", "i", "j", "«constant»", "G"]),
        ("operator", 5, &["+", "+", "-", "*", "/"]),
        ("comparison", 6, &["<", "<=", "==", "!=", ">", ">="]),
        ("test", 3, &[
            "(i % «2..6» == «0..2»)", "(i > «8..30»)", "(«leaf» «comparison» «leaf»)", "(«number» «comparison» «number»)",
            "(«test» & «test»)", "(«test» | not «test»)", "l.find(«leaf»)", "B.instantiated(«object»)",
            "(«object» is «object»)", "(«variable» is [«variable»][0])", "((s + \"x\") is (s + \"x\"))",
        ]),
        ("inner", 3, &["a", "G", "«constant»", "(«inner» «operator» «inner»)", "(a > «small» | «inner»)"]),
        ("number", 2, &[
            "«leaf»", "«leaf»", "(«number» «operator» «number»)", "(«number» + «leaf»)", "(«number» % «leaf»)", "(«number» % «1..300»)",
            "(«number»).idiv(«leaf»)", "(«number»).xor(«leaf»)", "(«number»).lsl(i % «1..64»)", "(«number»).lsr(«0..64»)",
            "(«test» & «number» | «number»)", "(«number» «comparison» «leaf»)", "«object».«slot»", "«object».k", "«object».m(«number»)",
            "A.new(«number»).m(«leaf»)", "f(«number»)", "f(«leaf», «number»)", "h(«number»)", "l[«index»]", "l.len()",
            "(d.find(i % «2..7») | «leaf»)", "«generator»", "note(«number»)", "s.int_val(«index»)", "[«number», «number»][i % 2]",
        ]),
        ("index", 4, &["0", "-1", "i % 2", "i % «2..5» - 1"]),
        ("generator", 4, &[
            "0.iter_to(i % «2..5»)", "l[ : 2].iter()", "g(i % «2..5»)", "(«leaf» | «leaf»)", "(«generator» + «generator»)",
            "(«leaf» «comparison» «generator»)", "«object».m(«generator»)", "«1..9».iter_to(0, -3)", "f(«generator»)",
        ]),
        ("statement", 9, &[
            "«variable» := «number»", "«variable» := «number»", "«variable» += «number»", "note(«number»)",
            "«object».«slot» := «number»", "a, b, c := [«leaf», a, b]", "l[«index»] := «leaf»", "l.append(«leaf»)",
            "d[i % «2..7»] := «leaf»", "o, p := [p, o]", "o := «class».new(«leaf»)", "s += i.to_str()", "l := [«leaf», «leaf»]",
            "«statement»\n«statement»", "«statement»\n«statement»", "if «test»:\n    «statement»",
            "if «test»:\n    «statement»\nelse:\n    «statement»", "«test» & «jump»", "for j := «generator»:\n    «statement»",
            "for j := «generator» & «test»:\n    «statement»", "for «variable» += «generator»",
            "for j := «generator»:\n    «test» & break\nexhausted:\n    «statement»\nbroken:\n    «statement»",
            "try:\n    «statement»\ncatch Exceptions::Internal_Exception:\n    «statement»", "note(l.pop())", "A.set_field(\"k\", i)",
        ]),
        ("jump", 2, &["continue", "raise Exceptions::User_Exception.new(\"no\")"]),
        ("class", 2, &["A", "B"]),
        ("change", 1, &["if i == «10..24»:\n    «late»"]),
        ("late", 9, &[
            "«variable» := «constant»", "G := «constant»", "G := «constant»", "«class».set_field(\"k\", «constant»)",
            "«class».set_field(\"m\", bound_func (self, a) { return «inner» })", "f := func (a, b := 1) { yield «inner» & fail }",
            "o.m := func (a) { return «inner» }", "l[0] := «constant»", "p.k := «constant»",
        ]),
        ("more slots", 3, &["self.y := x", "self.y := «small»", "self.p := self.q := self.r := self.s := self.t := self.y := x"]),
        ("body", 6, &[
            "return «inner»", "return «inner»", "a > «small» & return a\nfail", "assert a != «small»\nreturn «inner»",
            "for a += 0.iter_to(«0..4»)\nreturn a", "yield a\nreturn «inner»",
        ]),
        ("generator body", 4, &[
            "for a := 0.iter_to(a):\n    yield «inner»\nfail", "while a > 0:\n    a -= 1\n    a % «2..4» != 0 & yield a\nfail",
            "yield a\n0 < a < 3 & for yield g(a - 1)\nreturn 1",
            "for z := 0.iter_to(a):\n    try:\n        yield 12.idiv(z - 1)\n    catch Exceptions::Number_Exception:\n        yield 0\nfail",
        ]),
    ],
};
