"""DuckDB and Polars each stream rows through Spillway, and query the result."""

import duckdb
import polars
import spillway

ORDERS = """SELECT n AS id, 'shop ' || hash(n) % 97 AS shop,
    CASE hash(n, 1) % 50 WHEN 0 THEN NULL WHEN 1 THEN 'NaN'::DOUBLE
        ELSE hash(n, 2) % 1000 / 8 END AS price,
    [n, n + 1] AS items FROM range(1000000) AS numbers(n)"""


def through_duckdb() -> bool:
    orders = duckdb.sql(ORDERS)
    ordered = spillway.sort(orders, by=["shop", ("price", "descending")], memory="16M")
    ours = duckdb.sql("SELECT * FROM ordered").pl()
    theirs = duckdb.sql("SELECT * FROM orders ORDER BY shop, price DESC, id").pl()
    return bool(ours.equals(theirs)) and ordered.stats()["spills"] > 0


def through_polars() -> bool:
    orders = duckdb.sql(ORDERS).pl()
    ordered = spillway.sort(orders, by=["shop", ("price", "descending")], memory="16M")
    ours = polars.DataFrame(ordered).filter(polars.col("id") % 2 == 0)
    theirs = orders.sql(
        "SELECT * FROM self WHERE id % 2 = 0 ORDER BY shop, price DESC NULLS LAST, id")
    return bool(ours.equals(theirs)) and ordered.stats()["spills"] > 0


if not (through_duckdb() and through_polars()):
    raise SystemExit("the orders differ")
print("DuckDB and Polars agree")
