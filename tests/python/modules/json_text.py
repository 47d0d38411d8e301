"""JSON in both directions, with its options and errors."""

import json

value = {"b": [1, 2.5, None, True, (), {}], "é\n": "😀\x7f\"", 3: 1 << 70, None: float("-inf"), 1.5: {"x": [[]]}}
text = json.dumps(value)
print(text, json.dumps(value, ensure_ascii=False, indent=1), json.loads(text), sep="\n")
print(json.dumps({"b": {1}, "a": 0}, default=list, sort_keys=True, separators=(",", ":")), json.dumps({(): 1}, skipkeys=True))
print(json.loads(' {"a": -0, "a": [1e2, 1.5E-1]} ', object_pairs_hook=list, parse_float=str), json.loads('"\\ud800\\u00e9"').encode("utf-8", "backslashreplace"))
print(json.JSONDecoder().raw_decode('é["é"] x', 1))
cycle = [[{}]]
cycle[0][0]["x"] = cycle
for bad in (cycle, {(): 1}, {1}, float("nan")):
    try:
        json.dumps(bad, allow_nan=False)
    except (TypeError, ValueError) as error:
        print(error)
for bad in ("", '["é",]', '{"a" 1}', "{1}", '"é', '"\\x"', '"\\u12"', '"\n"', "[1 2]", "01", "-", '{"a":1,}', "[1,"):
    try:
        json.loads(bad)
    except ValueError as error:
        print(error)
try:
    json.loads("[" * 5000000)
except RecursionError:
    print("too deep")
