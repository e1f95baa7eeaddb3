-- The tables that the cases read. Both sides run these statements, in UTC.
CREATE TABLE emp (id INT, name STRING, dept_id INT, salary DECIMAL(8,2), bonus DOUBLE, hired DATE,
  seen TIMESTAMP, code CHAR(4), active BOOLEAN) USING parquet;
INSERT INTO emp VALUES
  (1, 'ada', 10, 5200.50, 0.5, DATE '2019-03-31', TIMESTAMP '2024-03-10 10:30:00', 'a', true),
  (2, 'Bo', 10, 4100.00, NULL, DATE '2020-02-29', TIMESTAMP '2024-11-03 08:30:00.25', 'ab', false),
  (3, 'çé', 20, 4100.00, -1.25, DATE '2020-02-29', NULL, 'abcd', true),
  (4, NULL, 20, NULL, 8.0, NULL, TIMESTAMP '1999-12-31 23:59:59', NULL, NULL),
  (5, '', NULL, 0.01, 0.0, DATE '1969-12-31', TIMESTAMP '2024-01-01 00:00:00', '', true),
  (6, 'ada', 40, 999999.99, 1024.5, DATE '2024-12-30', TIMESTAMP '2024-01-01 00:00:00', 'ab', false);

CREATE TABLE dept (dept_id INT, name STRING, city VARCHAR(10)) USING parquet;
INSERT INTO dept VALUES (10, 'ops', 'Oslo'), (20, 'dev', 'ab'), (30, 'law', NULL), (NULL, 'none', 'Oslo');

CREATE TABLE docs (id BIGINT, tags ARRAY<STRING>, scores ARRAY<INT>, attrs MAP<STRING, INT>,
  geo STRUCT<lat: DOUBLE, lon: DOUBLE>, items ARRAY<STRUCT<sku: STRING, qty: INT>>, body STRING)
  USING parquet;
INSERT INTO docs VALUES
  (1, array('a', 'b', 'a'), array(3, 1, 2), map('x', 1, 'y', 2), named_struct('lat', 1.5, 'lon', -2.0),
    array(named_struct('sku', 'p', 'qty', 2), named_struct('sku', 'q', 'qty', NULL)),
    '{"a":1,"b":{"c":[1,2]}}'),
  (2, array(), array(), map(), named_struct('lat', NULL, 'lon', 0.0), array(), '{}'),
  (3, NULL, NULL, NULL, NULL, NULL, NULL),
  (4, array(NULL, 'c'), array(NULL, 7), map('y', NULL), named_struct('lat', 0.25, 'lon', 4.0),
    array(NULL, named_struct('sku', 'p', 'qty', 5)), 'no JSON');

CREATE TABLE sales (id INT, amount DECIMAL(10,2), qty SMALLINT, dt STRING, region STRING)
  USING parquet PARTITIONED BY (dt, region);
INSERT INTO sales VALUES
  (1, 10.00, 1, '2024-01-01', 'eu'), (2, 2.50, 4, '2024-01-01', 'eu'), (3, NULL, 2, '2024-01-01', 'us'),
  (1, 7.25, NULL, '2024-01-02', 'eu'), (5, -3.00, 1, '2024-01-02', NULL), (6, 2.50, 9, '2024-02-01', 'us');

CREATE TABLE shares (share DECIMAL(18,18)) USING parquet;
INSERT INTO shares VALUES (0.999999999999999999);
