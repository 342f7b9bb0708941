package wattmesh.examples.sql;

/** How much work a row is to take, so that the load can be fitted to the machine while the job runs. */
public final class RowWork extends LedgerFunction {
  public int eval() {
    return (int) ledger.get(WORK);
  }
}
