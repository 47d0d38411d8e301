"""The classes of syntax trees. `compile` makes their instances and reads them."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

PyCF_ONLY_AST, PyCF_TYPE_COMMENTS, PyCF_ALLOW_TOP_LEVEL_AWAIT, PyCF_OPTIMIZED_AST = (
    0x400,
    0x1000,
    0x2000,
    0x8400,
)

# Name:base,field,... A base with @ adds a position; a field with * is a list, and one with ? is optional.
_GRAMMAR = """
    mod:AST Module:mod,body*,type_ignores* Interactive:mod,body* Expression:mod,body
    FunctionType:mod,argtypes*,returns stmt:AST@
    FunctionDef:stmt,name,args,body*,decorator_list*,returns?,type_comment?,type_params*
    AsyncFunctionDef:stmt,name,args,body*,decorator_list*,returns?,type_comment?,type_params*
    ClassDef:stmt,name,bases*,keywords*,body*,decorator_list*,type_params* Return:stmt,value?
    Delete:stmt,targets* Assign:stmt,targets*,value,type_comment? TypeAlias:stmt,name,type_params*,value
    AugAssign:stmt,target,op,value AnnAssign:stmt,target,annotation,value?,simple
    For:stmt,target,iter,body*,orelse*,type_comment? AsyncFor:stmt,target,iter,body*,orelse*,type_comment?
    While:stmt,test,body*,orelse* If:stmt,test,body*,orelse* With:stmt,items*,body*,type_comment?
    AsyncWith:stmt,items*,body*,type_comment? Match:stmt,subject,cases* Raise:stmt,exc?,cause?
    Try:stmt,body*,handlers*,orelse*,finalbody* TryStar:stmt,body*,handlers*,orelse*,finalbody*
    Assert:stmt,test,msg? Import:stmt,names* ImportFrom:stmt,module?,names*,level? Global:stmt,names*
    Nonlocal:stmt,names* Expr:stmt,value Pass:stmt Break:stmt Continue:stmt expr:AST@ BoolOp:expr,op,values*
    NamedExpr:expr,target,value BinOp:expr,left,op,right UnaryOp:expr,op,operand Lambda:expr,args,body
    IfExp:expr,test,body,orelse Dict:expr,keys*,values* Set:expr,elts* ListComp:expr,elt,generators*
    SetComp:expr,elt,generators* DictComp:expr,key,value,generators* GeneratorExp:expr,elt,generators*
    Await:expr,value Yield:expr,value? YieldFrom:expr,value Compare:expr,left,ops*,comparators*
    Call:expr,func,args*,keywords* FormattedValue:expr,value,conversion,format_spec?
    Interpolation:expr,value,str,conversion,format_spec? JoinedStr:expr,values* TemplateStr:expr,values*
    Constant:expr,value,kind? Attribute:expr,value,attr,ctx Subscript:expr,value,slice,ctx
    Starred:expr,value,ctx Name:expr,id,ctx List:expr,elts*,ctx Tuple:expr,elts*,ctx
    Slice:expr,lower?,upper?,step? expr_context:AST Load:expr_context Store:expr_context Del:expr_context
    boolop:AST And:boolop Or:boolop operator:AST Add:operator Sub:operator Mult:operator MatMult:operator
    Div:operator Mod:operator Pow:operator LShift:operator RShift:operator BitOr:operator BitXor:operator
    BitAnd:operator FloorDiv:operator unaryop:AST Invert:unaryop Not:unaryop UAdd:unaryop USub:unaryop
    cmpop:AST Eq:cmpop NotEq:cmpop Lt:cmpop LtE:cmpop Gt:cmpop GtE:cmpop Is:cmpop IsNot:cmpop In:cmpop
    NotIn:cmpop comprehension:AST,target,iter,ifs*,is_async excepthandler:AST@
    ExceptHandler:excepthandler,type?,name?,body*
    arguments:AST,posonlyargs*,args*,vararg?,kwonlyargs*,kw_defaults*,kwarg?,defaults*
    arg:AST@,arg,annotation?,type_comment? keyword:AST@,arg?,value alias:AST@,name,asname?
    withitem:AST,context_expr,optional_vars? match_case:AST,pattern,guard?,body* pattern:AST@
    MatchValue:pattern,value MatchSingleton:pattern,value MatchSequence:pattern,patterns*
    MatchMapping:pattern,keys*,patterns*,rest? MatchClass:pattern,cls,patterns*,kwd_attrs*,kwd_patterns*
    MatchStar:pattern,name? MatchAs:pattern,pattern?,name? MatchOr:pattern,patterns* type_ignore:AST
    TypeIgnore:type_ignore,lineno,tag type_param:AST@ TypeVar:type_param,name,bound?,default_value?
    ParamSpec:type_param,name,default_value? TypeVarTuple:type_param,name,default_value?
"""


class AST:
    __module__ = "ast"
    __match_args__: tuple[str, ...] = ()
    _fields: tuple[str, ...] = ()
    _attributes: tuple[str, ...] = ()
    _field_types: dict[str, Any]

    def __init__(self, /, *args: Any, **kwargs: Any) -> None:
        name, fields = type(self).__name__, self._fields
        if len(args) > len(fields):
            most = f"at most {len(fields)}" if fields else "0"
            raise TypeError(f"{name} constructor takes {most} positional argument{'s' * (len(fields) != 1)}")
        for field, value in zip(fields, args, strict=False):
            if field in kwargs:
                raise TypeError(f"{name} got multiple values for argument {field!r}")
            setattr(self, field, value)
        for field, value in kwargs.items():
            setattr(self, field, value)
        for field in fields[len(args) :]:
            if field not in kwargs:
                kind = getattr(self, "_field_types", {}).get(field)
                if getattr(kind, "__origin__", None) is list:
                    setattr(self, field, [])
                elif kind is _classes["expr_context"]:
                    setattr(self, field, _shared["Load"])

    def __reduce__(self) -> Any:
        return type(self), (), vars(self)

    def __replace__(self, /, **changes: Any) -> Any:
        known = (*self._fields, *self._attributes)
        for name in changes:
            if name not in known:
                raise TypeError(f"{type(self).__name__}.__replace__ got an unexpected keyword argument {name!r}.")
        return type(self)(**{name: value for name, value in vars(self).items() if name in known} | changes)

    def __repr__(self) -> str:
        return _describe(self, 3)


def _describe(value: Any, depth: int) -> str:
    """Long lists and deep parts are left out."""
    if isinstance(value, list):
        shown = [_describe(item, depth) for item in value[:1] + value[1:][-1:]]
        return f"[{(', ..., ' if len(value) > 2 else ', ').join(shown)}]"
    if not isinstance(value, AST):
        return repr(value)
    fields = (f"{name}={_describe(getattr(value, name), depth - 1)}" for name in value._fields)
    return f"{type(value).__name__}({', '.join(fields) if depth else '...'})"


class _FieldTypes:
    """A class's `_field_types`, worked out on first use."""

    def __init__(self, fields: list[str]) -> None:
        self.fields = fields

    def __get__(self, instance: object, owner: Any) -> dict[str, Any]:
        types: dict[str, Any] = {}
        base = next(each for each in owner.__mro__ if vars(each).get("_field_types") is self)
        for field in self.fields:
            name = field.rstrip("*?")
            sort = _SORTS.get(f"{base.__name__}.{name}") or _SORTS.get(name, "expr")
            kind: Any = {"str": str, "int": int, "object": object}.get(sort) or _classes[sort]
            types[name] = list[kind] if field.endswith("*") else kind | None if field.endswith("?") else kind
        base._field_types = types
        return types


# The fields that do not hold expressions.
_SORTS = {
    field: sort
    for row in """
        stmt:body,orelse,finalbody expr_context:ctx arguments:args cmpop:ops keyword:keywords withitem:items
        str:name,id,attr,arg,asname,module,kind,type_comment,rest,kwd_attrs,tag,Global.names,Nonlocal.names
        int:simple,level,conversion,is_async,lineno object:str,Constant.value,MatchSingleton.value alias:names
        operator:op boolop:BoolOp.op unaryop:UnaryOp.op comprehension:generators match_case:cases
        excepthandler:handlers pattern:pattern,patterns,kwd_patterns type_param:type_params
        arg:posonlyargs,arguments.args,vararg,kwonlyargs,kwarg type_ignore:type_ignores
        expr:Call.args,Expression.body,Lambda.body,IfExp.body,IfExp.orelse,TypeAlias.name
    """.split()  # noqa: SIM905
    for sort, fields in [row.split(":")]
    for field in fields.split(",")
}
_classes: dict[str, Any] = {"AST": AST}


def _define(row: str) -> None:
    head, *fields = row.split(",")
    name, base = head.rstrip("@").split(":")
    body: dict[str, Any] = {field[:-1]: None for field in fields if field.endswith("?")}
    body["_fields"] = body["__match_args__"] = tuple([field.rstrip("*?") for field in fields])
    body["_field_types"], body["__module__"] = _FieldTypes(fields), "ast"
    if head.endswith("@"):
        body.update(_attributes=("lineno", "col_offset", "end_lineno", "end_col_offset"))
        body.update(end_lineno=None, end_col_offset=None)
    globals()[name] = _classes[name] = type(name, (_classes[base],), body)


for _row in _GRAMMAR.split():
    _define(_row)

# Operators and contexts have nothing to tell them apart, so the parser gives one instance of each.
_shared = {name: cls() for name, cls in _classes.items() if not cls._fields and not cls._attributes}
__all__ = [*_classes, "PyCF_ALLOW_TOP_LEVEL_AWAIT", "PyCF_ONLY_AST", "PyCF_OPTIMIZED_AST", "PyCF_TYPE_COMMENTS"]
