package wattmesh.examples.feed;

import java.io.Serializable;
import org.apache.flink.api.connector.source.SourceSplit;

/** Every {@link #COUNT}th record of the feed, from the one numbered {@code next}. */
record Partition(long next) implements SourceSplit, Serializable {
  /** Divides evenly among 1, 2, 3, 4 or 6 readers. More would cost: Flink keeps seven metrics for each. */
  static final int COUNT = 12;

  @Override
  public String splitId() {
    return Long.toString(next % COUNT);
  }

  Partition advanced() {
    return new Partition(next + COUNT);
  }

  long pending(long offered) {
    return Math.max(0, Math.floorDiv(offered - next + COUNT - 1, COUNT));
  }
}
