package wattmesh.examples.sql;

/** Notes that a Kafka record is processed. It passes on the result of the record's work, and so runs after it. */
public final class NoteOffset extends LedgerFunction {
  public String eval(String result, Integer partition, Long offset) {
    ledger.put(PROCESSED + partition, offset + 1);
    return result;
  }
}
