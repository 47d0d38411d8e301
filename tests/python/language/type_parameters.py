T = "outer"


def first[T: Later, U: (int, str), *Ts, **P](items: list[T], default=T) -> T:
    return T, default


class Later:
    Base = dict

    class Inner[K = int](Base):
        def get[V](self, key: K, other: Base) -> V:
            return K, V

    type Own = Base


type Tree[X] = X | list[Tree[X]]

variable, constrained, *_ = first.__type_params__
print(first.__type_params__, first([]), first.__annotations__, T)
print(variable.__bound__, constrained.__constraints__, variable.has_default())
print(Later.Inner.__orig_bases__, Later.Inner.__type_params__[0].__default__, Later.Inner[str])
print(Later.Inner().get(1, 2), Later.Inner.get.__qualname__, Later.Own.__value__)
print(Tree, Tree.__value__, Tree[int], Tree.__module__)
