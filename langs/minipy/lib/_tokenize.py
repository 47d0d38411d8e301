"""Lets `tokenize` be imported, for its helpers that find a file's encoding. The tokenizer itself is missing."""


class TokenizerIter:
    def __init__(self, *args: object, **kwargs: object) -> None:
        raise NotImplementedError("minipy does not support tokenizing Python source")
