package wattmesh.examples.feed;

import java.io.IOException;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;

/** Runs in the JobManager: deals out the partitions and tells every reader the schedule. */
final class FeedEnumerator implements SplitEnumerator<Partition, FeedEnumerator.State> {
  record State(Schedule schedule, List<Partition> unassigned) implements Serializable {}

  private final SplitEnumeratorContext<Partition> context;
  private final int ratePort;
  private final List<Partition> unassigned;
  private Schedule schedule;
  private RateServer server;

  FeedEnumerator(SplitEnumeratorContext<Partition> context, int ratePort, State state) {
    this.context = context;
    this.ratePort = ratePort;
    this.schedule = state.schedule();
    this.unassigned = new ArrayList<>(state.unassigned());
  }

  @Override
  public void start() {
    try {
      server = new RateServer(ratePort, schedule, next -> context.runInCoordinatorThread(() -> announce(next)));
    } catch (IOException error) {
      throw new UncheckedIOException("Cannot listen on port " + ratePort + ". Choose another --rate-port.", error);
    }
  }

  private void announce(Schedule next) {
    schedule = next;
    for (int reader : context.registeredReaders().keySet()) context.sendEventToSourceReader(reader, schedule);
  }

  @Override
  public void addReader(int reader) {
    context.sendEventToSourceReader(reader, schedule);
    for (Partition partition : List.copyOf(unassigned)) {
      if (partition.next() % Partition.COUNT % context.currentParallelism() != reader) continue;
      unassigned.remove(partition);
      context.assignSplit(partition, reader);
    }
  }

  @Override
  public void addSplitsBack(List<Partition> partitions, int reader) {
    unassigned.addAll(partitions);
  }

  @Override
  public void handleSplitRequest(int reader, String hostname) {
    throw new UnsupportedOperationException("Readers are given their partitions when they register.");
  }

  @Override
  public State snapshotState(long checkpointId) {
    return new State(schedule, List.copyOf(unassigned));
  }

  @Override
  public void close() {
    if (server != null) server.close();
  }
}
