"""Generated events of a web shop: the same for every run, about 240 bytes of JSON each."""

from pathlib import Path

from tools import duck

COLUMNS = {
    "event_id": "BIGINT",
    "ts": "TIMESTAMP",
    "user_id": "BIGINT",
    "session_id": "STRING",
    "event_type": "STRING",
    "url": "STRING",
    "country": "STRING",
    "device": "STRING",
    "price": "DOUBLE",
    "quantity": "INT",
    "is_member": "BOOLEAN",
}
COLUMN_LIST = ", ".join(f"{name} {kind}" for name, kind in COLUMNS.items())
# The argument that gives DuckDB's JSON reader these columns.
DUCKDB_TYPES = f"columns = {COLUMNS}"
DAYS = 3

# Numbers and choices that look random, and depend only on `i` and a salt below 16.
MACROS = """
CREATE MACRO uniform(i, salt) AS (hash(i * 16 + salt) % 1000003) / 1000003;
CREATE MACRO skewed(i, salt, n) AS floor(pow(uniform(i, salt), 3) * n)::BIGINT;
CREATE MACRO pick(i, salt, choices) AS choices[1 + skewed(i, salt, len(choices))];
"""
# Times rise with some jitter, a few users and products get most events, and a session lasts
# about an hour.
_COPY = """\
COPY (
  SELECT
    i AS event_id,
    strftime(TIMESTAMP '2026-01-05' + to_milliseconds(millisecond), '%Y-%m-%dT%H:%M:%S.%gZ') AS ts,
    user_id,
    substr(md5(user_id || '/' || millisecond // 3600000), 1, 16) AS session_id,
    event_type,
    '/' || ['books', 'garden', 'kitchen', 'music', 'sports', 'toys'][1 + product % 6]
        || '/item-' || product || pick(i, 4, ['', '?ref=search', '?ref=mail', '?ref=ad']) AS url,
    pick(user_id, 5, ['US', 'CN', 'IN', 'DE', 'BR', 'JP', 'GB', 'FR', 'MX', 'ID']) AS country,
    pick(user_id, 6, ['android', 'ios', 'desktop', 'tablet']) AS device,
    round(1 + uniform(product, 7) * 300, 2) AS price,
    CASE WHEN event_type IN ('add_to_cart', 'purchase') THEN 1 + skewed(i, 8, 5) END AS quantity,
    uniform(user_id, 9) < 0.3 AS is_member
  FROM (
    SELECT
      i,
      i * ({days} * 86400000 - 5000) // {rows} + floor(uniform(i, 0) * 5000)::BIGINT AS millisecond,
      1000000 + skewed(i, 1, 2000000) AS user_id,
      skewed(i, 2, 100000) AS product,
      pick(i, 3, ['page_view', 'click', 'search', 'add_to_cart', 'purchase']) AS event_type
    FROM range({rows}) AS numbers(i)
  )
) TO {path} (FORMAT json)
"""
QUERY = MACROS + _COPY


def generate(path: Path, rows: int) -> None:
    """Writes JSON lines whose `event_id` counts from 0 and whose times span `DAYS` UTC days."""
    with duck.connect() as connection:
        connection.execute(QUERY.format(days=DAYS, rows=rows, path=duck.quote(path)))
