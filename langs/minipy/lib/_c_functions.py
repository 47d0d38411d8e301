"""`ctypes`' function pointers: calls to C, and callbacks from it.

A function pointer is called through its *caller*, which is made at the first call after its types have changed. That is a
native `Plan`, or a function round one if there is an `errcheck` or there are `paramflags`.
"""

import _foreign
from _c_arrays import Array, _Pointer
from _c_data import MISSING, CDataType, _CData, define, find_symbol, is_complete, settle
from _c_formats import FORMATS, lower_string, lower_wide_string, type_name
from _c_simple import PyCSimpleType
from _foreign import I32, POINTER, Argument, Data, Plan, allocate

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

FUNCFLAG_CDECL, FUNCFLAG_PYTHONAPI, FUNCFLAG_USE_ERRNO, FUNCFLAG_USE_LASTERROR = 1, 4, 8, 16
_IN, _OUT, _LOCALE = 1, 2, 4
_MOST_ARGUMENTS = 1024

# What callbacks have given C the addresses of. Nothing tells when C has done with them.
_given_away: list[Any] = []


class ArgumentError(Exception):
    __module__ = "ctypes"


class Intrinsic:
    """Stands for the address of a function that needs Python's objects. A prototype gives the function itself."""

    def __init__(self, function: Any) -> None:
        self.function = function


class _UnknownArgument(Exception):
    """An argument has no type in C. Its position is not known where this is raised."""


def bad_argument(position: int, error: BaseException) -> NoReturn:
    if isinstance(error, _UnknownArgument):
        error = TypeError(f"Don't know how to convert parameter {position}")
    raise ArgumentError(f"argument {position}: {type_name(error)}: {error}") from None


def too_many_arguments(count: int, most: int) -> NoReturn:
    raise ArgumentError(f"too many arguments ({count}), maximum is {most}")


def report_from_callback(error: BaseException, stage: str, function: Any) -> None:
    message = f"Exception ignored while {stage} ctypes callback function {function!r}"
    __import__("_sys").report_unraisable(error, None, message)


def to_argument(value: Any) -> Any:
    """How a value is passed when no type is declared for it."""
    if isinstance(value, Data):
        return value._b_argument_()
    if type(value) is Argument:
        return value
    if value is None or isinstance(value, bytes):
        return lower_string(value)
    if isinstance(value, int):
        if not -(1 << 63) <= value < 1 << 64:
            raise OverflowError("int too long to convert")
        return Argument(I32, value, None)
    if isinstance(value, str):
        if "\0" in value:
            raise ValueError("embedded null character")
        return lower_wide_string(value)
    stand_in = getattr(value, "_as_parameter_", MISSING)
    if stand_in is MISSING:
        raise _UnknownArgument
    return to_argument(stand_in)


def _parameters(argtypes: Any) -> tuple[Any, ...]:
    """Each one's `from_param`, and the layout of the numbers that it would only pass on."""
    if not hasattr(argtypes, "__iter__") and not hasattr(argtypes, "__getitem__"):
        raise TypeError("_argtypes_ must be a sequence of types")
    parameters = []
    for position, argtype in enumerate(argtypes, 1):
        convert = getattr(argtype, "from_param", MISSING)
        if convert is MISSING:
            raise TypeError(f"item {position} in _argtypes_ has no from_param method")
        direct = None
        if getattr(convert, "__func__", None) is PyCSimpleType.from_param:
            cls = convert.__self__
            if cls._b_code_ and cls._b_code_ in "bBhHiIlLqQfdP" and cls._b_form_ is FORMATS[cls._b_code_]:
                direct = cls._b_passed_as_()
        parameters.append((convert, direct))
    if len(parameters) > _MOST_ARGUMENTS:
        raise ArgumentError(f"_argtypes_ has too many arguments ({len(parameters)}), maximum is {_MOST_ARGUMENTS}")
    return tuple(parameters)


def _check_restype(restype: Any, name: str) -> None:
    if restype is not None and not callable(restype):
        raise TypeError(f"{name} must be a type, a callable, or None")


def _result(restype: Any) -> tuple[Any, Any, Any]:
    """A plan's `result`, `allocate` and `finish`."""
    if restype is None:
        return None, None, None
    if restype is MISSING or not is_complete(restype):
        return I32, None, None if restype is MISSING else restype
    if restype._b_code_ == "G" and _foreign.IS_X86_64:
        raise NotImplementedError("minipy cannot call a function that returns c_longdouble_complex")
    size, alignment = settle(restype), restype._b_alignment_
    if restype._b_is_scalar_():
        make, finish = None, restype._b_reader_()
    else:
        make, finish = lambda: allocate(restype, size, alignment), restype.__ctypes_from_outparam__
        finish = finish if restype._b_is_plain_ else None
    check = getattr(restype, "_check_retval_", None)
    if check is not None and finish is not None:
        return restype._b_passed_as_(), make, lambda result: check(finish(result))
    return restype._b_passed_as_(), make, finish or check


def _plan(parameters: tuple[Any, ...], restype: Any, flags: int) -> Any:
    manner = flags & FUNCFLAG_USE_ERRNO, flags & FUNCFLAG_PYTHONAPI
    return Plan(parameters, (to_argument, I32), *_result(restype), *manner)


def _checking(plan: Any, errcheck: Any) -> Any:
    def call(*given: Any, **keywords: Any) -> Any:
        result, args = plan(*given), given[1:]
        checked = errcheck(result, given[0], args)
        return result if checked is args else checked

    return call


def _check_paramflags(paramflags: Any, argtypes: Any) -> None:
    if not isinstance(paramflags, tuple):
        raise TypeError("paramflags must be a tuple or None")
    if len(paramflags) != len(argtypes):
        raise ValueError("paramflags must have the same length as argtypes")
    for position, (described, argtype) in enumerate(zip(paramflags, argtypes), 1):
        is_sound = isinstance(described, tuple) and 1 <= len(described) <= 3 and isinstance(described[0], int)
        if not is_sound or len(described) > 1 and not isinstance(described[1], (str, type(None))):
            raise TypeError("paramflags must be a sequence of (int [,string [,value]]) tuples")
        direction = described[0] & (_IN | _OUT | _LOCALE)
        if direction not in (0, _IN, _OUT, _IN | _OUT, _IN | _LOCALE):
            raise TypeError(f"paramflag value {described[0]} not supported")
        if direction == _OUT and not (
            is_complete(argtype) and argtype._b_is_address_ and not issubclass(argtype, CFuncPtr)
        ):
            name = argtype.__name__ if isinstance(argtype, type) else type_name(argtype)
            raise TypeError(f"'out' parameter {position} must be a pointer type, not {name}")


def _new_output(argtype: Any) -> Any:
    if issubclass(argtype, Array):
        return argtype()
    if issubclass(argtype, _Pointer):
        return argtype._b_item_()
    raise TypeError(f"{argtype.__name__} 'out' parameter must be passed as default value")


def _bind(paramflags: Any, argtypes: Any, args: tuple[Any, ...], keywords: dict[str, Any]) -> tuple[Any, ...]:
    """The arguments that C gets, outputs and defaults included."""
    bound, taken = [], 0
    for described, argtype in zip(paramflags, argtypes):
        direction = described[0] & (_IN | _OUT | _LOCALE)
        name = described[1] if len(described) > 1 else None
        value = described[2] if len(described) > 2 else MISSING
        if direction == _OUT:
            value = _new_output(argtype) if value is MISSING else value
        elif direction == _IN | _LOCALE:
            value = 0 if value is MISSING else value
        elif taken < len(args) or name in keywords:
            value = args[taken] if taken < len(args) else keywords[name or ""]
            taken += 1
        elif value is MISSING:
            raise TypeError(f"required argument '{name}' missing" if name else "not enough arguments")
        bound.append(value)
    if taken != len(args) + len(keywords):
        raise TypeError(f"call takes exactly {taken} arguments ({len(args) + len(keywords)} given)")
    return tuple(bound)


def _binding(plan: Any, errcheck: Any, paramflags: Any, argtypes: Any) -> Any:
    def call(function: Any, /, *args: Any, **keywords: Any) -> Any:
        bound = _bind(paramflags, argtypes, args, keywords)
        result = plan(function, *bound)
        if errcheck is not None and (checked := errcheck(result, function, bound)) is not bound:
            return checked
        outputs = [
            value if described[0] & _IN else value.__ctypes_from_outparam__()
            for described, value in zip(paramflags, bound)
            if described[0] & _OUT
        ]
        return result if not outputs else outputs[0] if len(outputs) == 1 else tuple(outputs)

    return call


def _writer(restype: Any) -> Any:
    """What makes C's result of that of a callback, or None if it is a number already."""
    form = restype._b_form_
    if not form.is_scalar:
        return lambda value, place: form.set(place, value)
    if form.lift is None:
        return None

    def write(value: Any) -> Any:
        argument = form.lower(value)
        if argument._obj is not None:
            _given_away.append(argument)
            if restype._b_code_ != "O":
                __import__("warnings").warn("memory leak in callback function.", RuntimeWarning)
        return argument._b_value_

    return write


def _attach_callback(pointer: Any, function: Any) -> None:
    cls = type(pointer)
    argtypes, restype = cls._b_argtypes_, cls._b_restype_
    if argtypes is None:
        raise TypeError("cannot construct instance of this class: no argtypes")
    if restype is not None and not (is_complete(restype) and restype._b_code_):
        raise TypeError("invalid result type for callback function")
    if cls._b_answering_ is None:
        for position, argtype in enumerate(argtypes, 1):
            if not is_complete(argtype):
                raise TypeError(f"cannot build parameter {position} of type {argtype!r}")
        layouts, readers = zip(*[(it._b_passed_as_(), it._b_reader_()) for it in argtypes]) if argtypes else ((), ())
        result = (None, None) if restype is None else (restype._b_passed_as_(), _writer(restype))
        define(cls, answering=(layouts, readers, *result))
    _foreign.attach_callback(pointer, function, *cls._b_answering_, cls._b_flags_ & FUNCFLAG_USE_ERRNO)


class PyCFuncPtrType(CDataType):  # type: ignore[misc]
    def __init__(cls, /, *args: Any, **keywords: Any) -> None:
        super().__init__()
        if cls.__base__ is _CData:
            return
        flags, argtypes = getattr(cls, "_flags_", None), getattr(cls, "_argtypes_", None)
        if not isinstance(flags, int):
            raise TypeError("class must define _flags_ which must be an integer")
        restype = getattr(cls, "_restype_", MISSING)
        if restype is not MISSING:
            _check_restype(restype, "_restype_")
        define(cls, size=8, alignment=8, has_pointers=True, is_address=True, is_final=True, format="X{}")
        define(cls, flags=flags, argtypes=argtypes, restype=restype, plan=None, answering=None)
        define(cls, parameters=() if argtypes is None else _parameters(argtypes))


class CFuncPtr(_CData, metaclass=PyCFuncPtrType):  # type: ignore[misc]
    __call__ = Data._b_call_

    def __new__(cls, source: Any = MISSING, paramflags: Any = None, /) -> Any:
        if type(source) is Intrinsic:
            return source.function
        self = allocate(cls, settle(cls), 8)
        if isinstance(source, int):
            POINTER.store(self._b_address_, source)
        elif isinstance(source, tuple):
            self._b_find_(source, paramflags)
        elif callable(source):
            _attach_callback(self, source)
        elif source is not MISSING:
            raise TypeError("argument must be callable or integer function address")
        return self

    def _b_find_(self, source: tuple[Any, ...], paramflags: Any) -> None:
        if len(source) != 2:
            raise TypeError("illegal func_spec argument")
        name, library = source
        if not isinstance(name, (str, bytes)):
            raise TypeError("function name must be string, bytes object or integer")
        POINTER.store(self._b_address_, find_symbol(library, name, AttributeError))
        if paramflags is not None and type(self)._b_argtypes_ is not None:
            _check_paramflags(paramflags, type(self)._b_argtypes_)
            self._b_change_("paramflags", paramflags)

    def _b_own_(self) -> dict[str, Any]:
        """What has been set on this instance, in place of its class's."""
        return self.__dict__.get("_b_settings_", {})

    def _b_change_(self, name: str, value: Any) -> None:
        settings = self.__dict__.setdefault("_b_settings_", {})
        if value is MISSING:
            settings.pop(name, None)
        else:
            settings[name] = value
        self._b_call_by_(None)

    def _b_prepare_(self) -> None:
        cls: Any = type(self)
        own = self._b_own_()
        if "parameters" in own or "restype" in own:
            caller = _plan(
                own.get("parameters", cls._b_parameters_), own.get("restype", cls._b_restype_), cls._b_flags_
            )
        else:
            if cls._b_plan_ is None:
                define(cls, plan=_plan(cls._b_parameters_, cls._b_restype_, cls._b_flags_))
            caller = cls._b_plan_
        if "paramflags" in own:
            caller = _binding(caller, own.get("errcheck"), own["paramflags"], self.argtypes)
        elif "errcheck" in own:
            caller = _checking(caller, own["errcheck"])
        self._b_call_by_(caller)

    @property
    def argtypes(self) -> Any:
        return self._b_own_().get("argtypes", type(self)._b_argtypes_)

    @argtypes.setter
    def argtypes(self, argtypes: Any) -> None:
        self._b_change_("parameters", MISSING if argtypes is None else _parameters(argtypes))
        self._b_change_("argtypes", MISSING if argtypes is None else argtypes)

    @argtypes.deleter
    def argtypes(self) -> None:
        self.argtypes = None

    @property
    def restype(self) -> Any:
        restype = self._b_own_().get("restype", type(self)._b_restype_)
        return None if restype is MISSING else restype

    @restype.setter
    def restype(self, restype: Any) -> None:
        _check_restype(restype, "restype")
        self._b_change_("restype", restype)

    @restype.deleter
    def restype(self) -> None:
        self._b_change_("restype", MISSING)

    @property
    def errcheck(self) -> Any:
        return self._b_own_().get("errcheck")

    @errcheck.setter
    def errcheck(self, errcheck: Any) -> None:
        if not callable(errcheck):
            raise TypeError("the errcheck attribute must be callable")
        self._b_change_("errcheck", errcheck)

    @errcheck.deleter
    def errcheck(self) -> None:
        self._b_change_("errcheck", MISSING)

    def __bool__(self) -> bool:
        return POINTER.load(self._b_address_) != 0

    def __repr__(self) -> str:
        return f"<{type_name(self)} object at {id(self):#x}>"
