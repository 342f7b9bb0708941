package wattmesh.examples.feed;

import java.io.IOException;
import java.io.Serializable;
import java.util.stream.LongStream;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.util.InstantiationUtil;

/**
 * Generated records that arrive by the clock, as in a message queue: what the job does not take waits as a backlog.
 * The rate can be changed over HTTP while the job runs. Checkpoints keep the backlog through restarts and rescaling.
 */
public final class Feed<T> implements Source<T, Partition, FeedEnumerator.State> {
  /** Gives the same record for the same number, so that a replay repeats it. */
  public interface Generator<T> extends Serializable {
    T generate(long number);
  }

  private static final long serialVersionUID = 1;

  private final Generator<T> generator;
  private final double firstRecordsPerSecond;
  private final int ratePort;

  public Feed(Generator<T> generator, double firstRecordsPerSecond, int ratePort) {
    this.generator = generator;
    this.firstRecordsPerSecond = firstRecordsPerSecond;
    this.ratePort = ratePort;
  }

  @Override
  public Boundedness getBoundedness() {
    return Boundedness.CONTINUOUS_UNBOUNDED;
  }

  @Override
  public SourceReader<T, Partition> createReader(SourceReaderContext context) {
    return new FeedReader<>(context, generator);
  }

  @Override
  public SplitEnumerator<Partition, FeedEnumerator.State> createEnumerator(SplitEnumeratorContext<Partition> context) {
    var schedule = new Schedule(System.currentTimeMillis(), 0, firstRecordsPerSecond);
    var partitions = LongStream.range(0, Partition.COUNT).mapToObj(Partition::new).toList();
    return restoreEnumerator(context, new FeedEnumerator.State(schedule, partitions));
  }

  @Override
  public SplitEnumerator<Partition, FeedEnumerator.State> restoreEnumerator(
      SplitEnumeratorContext<Partition> context, FeedEnumerator.State state) {
    return new FeedEnumerator(context, ratePort, state);
  }

  @Override
  public SimpleVersionedSerializer<Partition> getSplitSerializer() {
    return new JavaSerializer<>();
  }

  @Override
  public SimpleVersionedSerializer<FeedEnumerator.State> getEnumeratorCheckpointSerializer() {
    return new JavaSerializer<>();
  }

  private static final class JavaSerializer<S extends Serializable> implements SimpleVersionedSerializer<S> {
    @Override
    public int getVersion() {
      return 1;
    }

    @Override
    public byte[] serialize(S value) throws IOException {
      return InstantiationUtil.serializeObject(value);
    }

    @Override
    public S deserialize(int version, byte[] bytes) throws IOException {
      try {
        return InstantiationUtil.deserializeObject(bytes, Feed.class.getClassLoader());
      } catch (ClassNotFoundException error) {
        throw new IOException(error);
      }
    }
  }
}
