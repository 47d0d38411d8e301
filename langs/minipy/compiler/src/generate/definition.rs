//! Functions, lambdas and classes.

use ruff_python_ast::{self as ast, Stmt};
use ruff_text_size::{Ranged, TextRange};

use super::Generator;
use super::generic::GENERICS;
use super::variable::Place;
use crate::scopes::{CLASS_CELL, Kind, NAMESPACE_CELL, ScopeId, TYPE_PARAMETERS};
use crate::{Code, Constant, Instr, Parameters, Reg, annotations};

/// The docstring, without the indentation that its later lines share.
fn docstring(body: &[Stmt]) -> Option<String> {
    let text = body.first()?.as_expr_stmt()?.value.as_string_literal_expr()?.value.to_str();
    let lines: Vec<_> = text.split('\n').map(expand_tabs).collect();
    let indentation = |line: &str| line.len() - line.trim_start_matches(' ').len();
    let written = lines[1..].iter().filter(|line| indentation(line) < line.len());
    let margin = written.map(|line| indentation(line)).min().unwrap_or(0);
    let rest = lines[1..].iter().map(|line| &line[indentation(line).min(margin)..]);
    Some(std::iter::once(lines[0].trim_start_matches(' ')).chain(rest).collect::<Vec<_>>().join("\n"))
}

fn expand_tabs(line: &str) -> String {
    let mut parts = line.split('\t');
    let mut expanded = String::from(parts.next().unwrap_or_default());
    for part in parts {
        expanded += &" ".repeat(8 - expanded.chars().count() % 8);
        expanded += part;
    }
    expanded
}

impl<'a> Generator<'a> {
    pub(super) fn store_docstring(&mut self, body: &[Stmt]) {
        if let Some(text) = self.kept_docstring(body) {
            self.within(body[0].range(), |this| this.store_constant("__doc__", Constant::Str(text)));
        }
    }

    fn kept_docstring(&self, body: &[Stmt]) -> Option<String> {
        docstring(body).filter(|_| self.scopes.options.optimisation < 2)
    }

    fn store_constant(&mut self, name: &str, constant: Constant) {
        self.within(self.range, |this| {
            let src = this.temporary();
            this.load_constant(src, constant);
            this.store_name(name, src);
        });
    }

    /// An empty code object for the definition being compiled.
    pub(super) fn new_code(&self, name: &str) -> Code {
        let (host, outer) = (self.scopes[self.scope].host, &self.unit.code.qualified_name);
        let is_global = !name.starts_with('<') && matches!(self.place_of(name), Place::Global);
        let qualified_name = match self.scopes[host].kind {
            _ if is_global => name.into(),
            Kind::Module => name.into(),
            Kind::Function => format!("{outer}.<locals>.{name}"),
            _ => format!("{outer}.{name}"),
        };
        Code {
            name: name.into(),
            qualified_name,
            first_line: self.source.line_of(self.range.start()),
            ..Code::default()
        }
    }

    /// Makes a function of the scope that opens at the current range.
    pub(super) fn make_function(
        &mut self,
        dst: Reg,
        parameters: Option<&'a ast::Parameters>,
        mut code: Code,
        body: impl FnOnce(&mut Self),
    ) {
        let scope = self.scopes.opened_at(self.range);
        if let Some(parameters) = parameters {
            code.parameters = Parameters {
                positional: (parameters.posonlyargs.len() + parameters.args.len()) as u16,
                positional_only: parameters.posonlyargs.len() as u16,
                keyword_only: parameters.kwonlyargs.len() as u16,
                has_star_args: parameters.vararg.is_some(),
                has_star_keywords: parameters.kwarg.is_some(),
            };
        }
        self.within(self.range, |this| {
            let parts = this.window(dst, 3);
            // Defaults do not see the function's type parameters.
            let inner = this.scope;
            if this.scopes[inner].kind == Kind::TypeParameters && code.name != "<lambda>" {
                this.scope = this.scopes[inner].parent.unwrap_or(inner);
            }
            this.within(this.range, |this| this.defaults(parts, parameters));
            this.within(this.range, |this| this.keyword_defaults(parts + 1, parameters));
            this.scope = inner;
            this.closure(parts + 2, scope);
            let code = this.code_object(scope, code, body);
            let child = this.narrow(this.unit.code.children.len(), "functions and classes");
            this.unit.code.children.push(code.into());
            this.emit(Instr::MakeFunction { dst, child, parts });
        });
    }

    /// Makes a tuple of the temporaries from `items` up, or nothing if there are none.
    fn optional_tuple(&mut self, dst: Reg, items: Reg) {
        self.emit(match self.unit.top - items {
            0 => Instr::Clear { dst },
            count => Instr::BuildTuple { dst, items, count },
        });
    }

    fn defaults(&mut self, dst: Reg, parameters: Option<&'a ast::Parameters>) {
        let items = self.unit.top;
        let positional = parameters.into_iter().flat_map(|all| all.posonlyargs.iter().chain(&all.args));
        for default in positional.filter_map(ast::ParameterWithDefault::default) {
            let item = self.temporary();
            self.expression(item, default);
        }
        self.optional_tuple(dst, items);
    }

    fn keyword_defaults(&mut self, dst: Reg, parameters: Option<&'a ast::Parameters>) {
        let items = self.unit.top;
        for parameter in parameters.into_iter().flat_map(|all| &all.kwonlyargs) {
            let Some(default) = parameter.default() else { continue };
            let key = self.temporaries(2);
            self.load_constant(key, Constant::Str(self.scopes[self.scope].mangle(parameter.name())));
            self.expression(key + 1, default);
        }
        self.emit(match (self.unit.top - items) / 2 {
            0 => Instr::Clear { dst },
            count => Instr::BuildDict { dst, items, count },
        });
    }

    fn closure(&mut self, dst: Reg, scope: ScopeId) {
        let items = self.unit.top;
        for &variable in &self.scopes[scope].free {
            let item = self.temporary();
            match self.place_of_variable(variable) {
                Place::Cell(cell) => self.copy(item, cell),
                Place::Free(index) => self.emit(Instr::LoadClosure { dst: item, index }),
                _ => unreachable!("a captured variable is in a cell"),
            }
        }
        self.optional_tuple(dst, items);
    }

    pub(super) fn lambda(&mut self, dst: Reg, lambda: &'a ast::ExprLambda) {
        let code = self.new_code("<lambda>");
        self.make_function(dst, lambda.parameters.as_deref(), code, |this| {
            this.return_value(Some(&lambda.body))
        });
    }

    /// Binds `name` to what `define` puts in the register that it gets, after the decorators have had it.
    fn decorated(
        &mut self,
        decorators: &'a [ast::Decorator],
        name: &ast::Identifier,
        generic: Option<&'a ast::TypeParams>,
        define: impl FnOnce(&mut Self, Reg),
    ) {
        self.unit.heading =
            decorators.first().map(|_| (self.range, name.range.cover_offset(self.range.end())));
        let callees: Vec<_> =
            decorators.iter().map(|decorator| self.operand(&decorator.expression)).collect();
        self.temporaries(decorators.len().min(1));
        let dst = self.temporary();
        self.within(self.range, |this| this.generic(generic, |this| define(this, dst)));
        for (decorator, callee) in decorators.iter().zip(callees).rev() {
            let call = Instr::Call { dst, callee, args: dst, count: 1 };
            self.within(decorator.expression.range(), |this| this.emit(call));
        }
        self.store_name(name, dst);
    }

    pub(super) fn function_definition(&mut self, function: &'a ast::StmtFunctionDef) {
        let code = Code { docstring: self.kept_docstring(&function.body), ..self.new_code(&function.name) };
        self.decorated(
            &function.decorator_list,
            &function.name,
            function.type_params.as_deref(),
            |this, dst| {
                this.make_function(dst, Some(&function.parameters), code, |this| {
                    this.documented_body(&function.body)
                });
                if function.type_params.is_some() {
                    let (src, site) = (this.temporary(), this.attribute_site("__type_params__"));
                    this.load_name(src, TYPE_PARAMETERS);
                    this.emit(Instr::StoreAttr { object: dst, src, site });
                }
                let annotations = annotations::of_function(function);
                if !annotations.is_empty() {
                    let src = this.annotate_function(function.name.range, &annotations);
                    let site = this.attribute_site("__annotate__");
                    this.emit(Instr::StoreAttr { object: dst, src, site });
                }
            },
        );
    }

    pub(super) fn class_definition(&mut self, class: &'a ast::StmtClassDef) {
        let mut code = Code { has_namespace: true, ..self.new_code(&class.name) };
        code.parameters.positional = 1;
        let (args, keywords) =
            class.arguments.as_ref().map_or_else(Default::default, |all| (&*all.args, &*all.keywords));
        self.decorated(&class.decorator_list, &class.name, class.type_params.as_deref(), |this, base| {
            this.emit(Instr::LoadBuildClass { dst: base });
            if class.type_params.is_some() {
                this.call_library(base, GENERICS, "with_generic_base", |this| {
                    this.push_copy(base);
                    this.push_type_parameters();
                });
            }
            let fits = this.fits_registers(2, args, keywords);
            if fits {
                let receiver = this.temporary();
                this.emit(Instr::Clear { dst: receiver });
            }
            let body = this.temporaries(2);
            this.make_function(body, None, code, |this| this.class_body(class));
            this.load_constant(body + 1, Constant::Str(class.name.to_string()));
            this.range = TextRange::new(class.name.start(), class.end());
            if fits {
                this.call_method(base, base, 2, args, keywords);
            } else {
                this.call_unpacked(base, base, 2, args, keywords);
            }
        });
    }

    fn class_body(&mut self, class: &'a ast::StmtClassDef) {
        let body = &class.body;
        if let Place::Cell(cell) = self.place_of(NAMESPACE_CELL) {
            self.emit(Instr::StoreCell { cell, src: 0 });
        }
        self.within(self.range, |this| {
            let (module, name) = (this.temporary(), this.name("__name__"));
            this.emit(Instr::LoadName { dst: module, name });
            this.store_name("__module__", module);
        });
        self.store_constant("__qualname__", Constant::Str(self.unit.code.qualified_name.clone()));
        self.store_constant("__firstlineno__", Constant::Int(self.unit.code.first_line.into()));
        if class.type_params.is_some() {
            let src = self.push_type_parameters();
            self.store_name("__type_params__", src);
        }
        self.store_docstring(body);
        self.annotate_scope(body, "__annotate_func__");
        self.documented_body(body);
        self.implying(true, |this| {
            let assigned = this.scopes[this.scope].static_attributes.iter().cloned().map(Constant::Str);
            this.store_constant("__static_attributes__", Constant::Tuple(assigned.collect()));
            if let Place::Cell(cell) = this.place_of(CLASS_CELL) {
                this.store_name("__classcell__", cell);
                this.emit(Instr::Return { src: cell });
            }
        });
    }
}
