package wattmesh.examples.sql;

/** Counts the rows of a datagen table with one subtask. It passes on the result of a row's work, and so runs after it. */
public final class NoteRow extends LedgerFunction {
  private long rows;
  private long originMs = Long.MAX_VALUE;

  public String eval(String result, Integer rowsPerSecond) {
    // No row is early, so the most punctual one shows when the source's schedule began.
    originMs = Math.min(originMs, System.currentTimeMillis() - rows / rowsPerSecond * 1000);
    ledger.put(ORIGIN_MS, originMs);
    ledger.put(PROCESSED, ++rows);
    return result;
  }
}
