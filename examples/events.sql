-- A table for the events of a web shop, with a partition for each day.
CREATE DATABASE IF NOT EXISTS shop;

CREATE TABLE shop.events (
  event_id   BIGINT,
  ts         TIMESTAMP,
  user_id    BIGINT,
  session_id STRING,
  event_type STRING,
  url        STRING,
  country    STRING,
  device     STRING,
  price      DOUBLE,
  quantity   INT,
  is_member  BOOLEAN
)
PARTITIONED BY (dt STRING)
STORED AS PARQUET;
