package wattmesh.examples.sql;

import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.nio.ByteOrder;
import java.nio.LongBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import org.apache.flink.table.functions.FunctionContext;
import org.apache.flink.table.functions.ScalarFunction;

/**
 * A SQL function that shares numbers with another process through a mapped file, named by the job parameter {@code
 * ledger}. That process can read them however starved this JVM is. bench/flink/sql/ledger.ts has the same layout.
 */
public abstract class LedgerFunction extends ScalarFunction {
  static final int WORK = 0;
  static final int ORIGIN_MS = 1;
  /** The first of one count for each partition. */
  static final int PROCESSED = 2;

  transient LongBuffer ledger;

  @Override
  public void open(FunctionContext context) throws IOException {
    try (var file = FileChannel.open(Path.of(context.getJobParameter("ledger", null)), READ, WRITE)) {
      ledger = file.map(FileChannel.MapMode.READ_WRITE, 0, file.size()).order(ByteOrder.LITTLE_ENDIAN).asLongBuffer();
    }
  }

  /** The planner must call it for every row. */
  @Override
  public boolean isDeterministic() {
    return false;
  }
}
