package wattmesh.examples.feed;

import org.apache.flink.api.connector.source.SourceEvent;

/** How many records have arrived by any moment. The clock decides that, not the job, so a slow job falls behind. */
record Schedule(long sinceMs, long offeredBefore, double recordsPerSecond) implements SourceEvent {
  long offered(long nowMs) {
    return offeredBefore + (long) (Math.max(0, nowMs - sinceMs) * recordsPerSecond / 1000);
  }

  Schedule withRate(double newRecordsPerSecond, long nowMs) {
    return new Schedule(nowMs, offered(nowMs), newRecordsPerSecond);
  }
}
