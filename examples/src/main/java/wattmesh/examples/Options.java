package wattmesh.examples;

import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.util.ParameterTool;
import wattmesh.examples.feed.Feed;

/** The arguments that the jobs share: {@code --rate}, {@code --rate-port} and {@code --shuffle local|global}. */
record Options(ParameterTool arguments) {
  static Options of(String... args) {
    return new Options(ParameterTool.fromArgs(args));
  }

  <T> SingleOutputStreamOperator<T> feed(StreamExecutionEnvironment env, Feed.Generator<T> generator, Class<T> type) {
    var feed = new Feed<>(generator, arguments.getDouble("rate", 1000), arguments.getInt("rate-port", 7410));
    return env.fromSource(feed, WatermarkStrategy.noWatermarks(), "feed", TypeInformation.of(type));
  }

  /** Hands records to the next stage: in the same slot when local, in any slot when global. Neither is chained. */
  <T> DataStream<T> shuffle(DataStream<T> records) {
    String shuffle = arguments.get("shuffle", "global");
    return switch (shuffle) {
      case "local" -> records.rescale();
      case "global" -> records.rebalance();
      default -> throw new IllegalArgumentException("--shuffle is local or global, not " + shuffle + ".");
    };
  }
}
