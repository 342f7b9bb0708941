// The two SQL jobs. Each hashes every row, notes it in the ledger, and sums up tumbling windows.
export const ROWS_PER_SECOND = 600;
export const PAYLOAD_LENGTH = 100;
export const TOPIC = 'events';

const functionOf = (name: string, className: string): string =>
  `CREATE TEMPORARY FUNCTION ${name} AS 'wattmesh.examples.sql.${className}'`;

const DIGEST = 'SHA512(REPEAT(payload, row_work()))';

const windowed = (digest: string): string[] => [
  functionOf('row_work', 'RowWork'),
  `CREATE TABLE totals (window_end TIMESTAMP(3), account INT, events BIGINT, digest STRING)
   WITH ('connector' = 'blackhole')`,
  `CREATE TEMPORARY VIEW hashed AS SELECT account, ts, ${digest} AS digest FROM events`,
  `INSERT INTO totals
   SELECT window_end, account, COUNT(*), MAX(digest)
   FROM TABLE(TUMBLE(TABLE hashed, DESCRIPTOR(ts), INTERVAL '5' SECOND))
   GROUP BY window_start, window_end, account`,
];

export const datagenStatements = (): string[] => [
  `CREATE TABLE events (account INT, payload STRING, ts AS PROCTIME())
   WITH (
     'connector' = 'datagen', 'rows-per-second' = '${ROWS_PER_SECOND}',
     'fields.account.min' = '0', 'fields.account.max' = '99', 'fields.payload.length' = '${PAYLOAD_LENGTH}'
   )`,
  functionOf('note_row', 'NoteRow'),
  ...windowed(`note_row(${DIGEST}, ${ROWS_PER_SECOND})`),
];

export const kafkaStatements = (broker: string): string[] => [
  `CREATE TABLE events (
     account INT, payload STRING,
     part INT METADATA FROM 'partition' VIRTUAL, place BIGINT METADATA FROM 'offset' VIRTUAL,
     ts TIMESTAMP_LTZ(3) METADATA FROM 'timestamp', WATERMARK FOR ts AS ts - INTERVAL '1' SECOND
   ) WITH (
     'connector' = 'kafka', 'topic' = '${TOPIC}', 'format' = 'json', 'scan.startup.mode' = 'earliest-offset',
     'properties.bootstrap.servers' = '${broker}', 'properties.group.id' = 'totals'
   )`,
  functionOf('note_offset', 'NoteOffset'),
  ...windowed(`note_offset(${DIGEST}, part, place)`),
];
