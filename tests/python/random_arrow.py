"""Seeded Arrow types and arrays, with offsets at every level."""

import decimal
import math
import struct

import pyarrow as pa

INTEGERS = [pa.int8(), pa.int16(), pa.int32(), pa.int64(),
            pa.uint8(), pa.uint16(), pa.uint32(), pa.uint64()]
TEXTS = [pa.string(), pa.large_string(), pa.string_view(),
         pa.binary(), pa.large_binary(), pa.binary_view()]
FLAT = INTEGERS + TEXTS + TEXTS + [
    pa.null(), pa.bool_(), pa.float16(), pa.float32(), pa.float64(), pa.binary(3), pa.binary(0),
    pa.decimal32(7, 2), pa.decimal64(18, 0), pa.decimal128(38, 5), pa.decimal256(76, 10),
    pa.date32(), pa.time32("s"), pa.time64("ns"), pa.timestamp("us", "Europe/Paris"),
    pa.duration("ms")]
FLOATS = [math.nan, -math.nan, math.inf, -math.inf, 0.0, -0.0, 1.5, -1.5, 6e-8, 1000.0]


def key_type(random):
    flat = random.choice(FLAT)
    if random.random() < 0.25 and flat != pa.null():
        return pa.dictionary(random.choice(INTEGERS), flat)
    return flat


def any_type(random, depth=0):
    if depth == 3 or random.random() < 0.45:
        return key_type(random)
    one, other = any_type(random, depth + 1), any_type(random, depth + 1)
    fields = [pa.field("one", one, metadata={"unit": "m"}), pa.field("other", other)]
    return random.choice([
        pa.list_(one), pa.large_list(one), pa.list_view(one), pa.large_list_view(one),
        pa.list_(one, 2), pa.struct(fields), pa.map_(pa.int32(), one),
        pa.sparse_union(fields, [5, 2]), pa.dense_union(fields, [5, 2]),
        pa.run_end_encoded(random.choice(INTEGERS[1:4]), random.choice(FLAT)),
        pa.month_day_nano_interval()])


def flat_value(random, kind):
    if kind == pa.null():
        return None
    if kind == pa.bool_():
        return random.random() < 0.5
    if kind in TEXTS:
        text = random.choice(["", "", "a long start that they share "]) + "".join(
            random.choices("\0\1\2aé", k=random.choice([0, 1, 2, 12, 150])))
        return text if kind in TEXTS[:3] else text.encode() + b"\xff" * random.randrange(2)
    if pa.types.is_floating(kind):
        return random.choice(FLOATS)
    if pa.types.is_fixed_size_binary(kind) and not pa.types.is_decimal(kind):
        return bytes(random.choices(b"\0\1\xff", k=kind.byte_width))
    if pa.types.is_decimal(kind):
        digits = random.randrange(10 ** random.randint(0, kind.precision))
        return decimal.Decimal(f"{random.choice('+-')}{digits}e{-kind.scale}")
    if pa.types.is_interval(kind):
        return pa.MonthDayNano([random.randrange(9), -1, random.randrange(9)])
    if kind not in INTEGERS:
        return random.randrange(0 if pa.types.is_time(kind) else -70000, 70000)
    bits = random.getrandbits(random.randint(0, kind.bit_width))
    if pa.types.is_unsigned_integer(kind):
        return bits
    return random.choice([bits >> 1, ~(bits >> 1)])


def array(random, kind, length):
    skipped = random.choice([0, 0, 3, 9])
    return whole_array(random, kind, skipped + length + random.randrange(2)).slice(skipped, length)


def whole_array(random, kind, length):
    null_share = random.choice([0, 0.2])
    nulls = [random.random() < null_share for _ in range(length)]
    validity = pa.array([not null for null in nulls], pa.bool_()).buffers()[1] if length else None

    def integers(code, numbers):
        return pa.py_buffer(struct.pack(f"{len(numbers)}{code}", *numbers))

    def built(buffers, children):
        return pa.Array.from_buffers(kind, length, buffers, children=children)

    def children_of(count):
        return [array(random, kind.field(i).type, count) for i in range(kind.num_fields)]

    code = "q" if pa.types.is_large_list(kind) or pa.types.is_large_list_view(kind) else "i"
    if pa.types.is_dictionary(kind):
        size = random.choice([1, 5, 120])
        indices = [None if null else random.randrange(size) for null in nulls]
        return pa.DictionaryArray.from_arrays(pa.array(indices, kind.index_type),
                                              array(random, kind.value_type, size))
    if pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_map(kind):
        ends = sorted(random.randint(0, 2 * length) for _ in range(length + 1))
        values = children_of(ends[-1]) if not pa.types.is_map(kind) else [
            pa.StructArray.from_arrays(
                [pa.array(range(ends[-1]), pa.int32()),
                 array(random, kind.item_type, ends[-1])], fields=[kind.key_field, kind.item_field])
        ]
        return built([validity, integers(code, ends)], values)
    if pa.types.is_list_view(kind) or pa.types.is_large_list_view(kind):
        starts, sizes = ([random.randrange(limit) for _ in range(length)] for limit in (20, 4))
        return built([validity, integers(code, starts), integers(code, sizes)], children_of(24))
    if pa.types.is_fixed_size_list(kind) or pa.types.is_struct(kind):
        return built([validity], children_of(length * getattr(kind, "list_size", 1)))
    if pa.types.is_union(kind):
        buffers = [None, integers("b", random.choices(kind.type_codes, k=length))]
        dense = [integers("i", range(length))] if kind.mode == "dense" else []
        return built(buffers + dense, children_of(length))
    if pa.types.is_run_end_encoded(kind):
        ends = sorted({length, *random.choices(range(length + 1), k=length // 3)} - {0})
        return pa.RunEndEncodedArray.from_arrays(pa.array(ends, kind.run_end_type),
                                                 array(random, kind.value_type, len(ends)))
    return pa.array([None if null else flat_value(random, kind) for null in nulls], kind)
