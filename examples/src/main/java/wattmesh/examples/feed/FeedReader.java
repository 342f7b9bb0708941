package wattmesh.examples.feed;

import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.metrics.Counter;

/** Emits the records that are due, oldest first, and reports the rest as {@code pendingRecords}. */
final class FeedReader<T> implements SourceReader<T, Partition> {
  private static final long IDLE_MS = 10;

  private final Feed.Generator<T> generator;
  private final Counter recordsIn;
  /** Guarded by this, since the gauge is read on another thread. */
  private final PriorityQueue<Partition> partitions = new PriorityQueue<>(Comparator.comparingLong(Partition::next));

  private volatile Schedule schedule = new Schedule(0, 0, 0);
  private long offered;

  FeedReader(SourceReaderContext context, Feed.Generator<T> generator) {
    this.generator = generator;
    recordsIn = context.metricGroup().getIOMetricGroup().getNumRecordsInCounter();
    context.metricGroup().setPendingRecordsGauge(this::pending);
  }

  private synchronized long pending() {
    long offeredNow = schedule.offered(System.currentTimeMillis());
    return partitions.stream().mapToLong(partition -> partition.pending(offeredNow)).sum();
  }

  /** The number of the next record, or -1 when none is due. */
  private synchronized long take() {
    Partition oldest = partitions.peek();
    if (oldest == null) return -1;
    if (oldest.next() >= offered) offered = schedule.offered(System.currentTimeMillis());
    if (oldest.next() >= offered) return -1;
    partitions.add(partitions.remove().advanced());
    return oldest.next();
  }

  @Override
  public InputStatus pollNext(ReaderOutput<T> output) {
    long number = take();
    if (number < 0) return InputStatus.NOTHING_AVAILABLE;
    recordsIn.inc();
    output.collect(generator.generate(number));
    return InputStatus.MORE_AVAILABLE;
  }

  @Override
  public CompletableFuture<Void> isAvailable() {
    return new CompletableFuture<Void>().completeOnTimeout(null, IDLE_MS, TimeUnit.MILLISECONDS);
  }

  @Override
  public void handleSourceEvents(SourceEvent event) {
    schedule = (Schedule) event;
  }

  @Override
  public synchronized void addSplits(List<Partition> added) {
    partitions.addAll(added);
  }

  @Override
  public synchronized List<Partition> snapshotState(long checkpointId) {
    return List.copyOf(partitions);
  }

  @Override
  public void start() {}

  @Override
  public void notifyNoMoreSplits() {}

  @Override
  public void close() {}
}
