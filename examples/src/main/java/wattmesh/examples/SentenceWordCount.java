package wattmesh.examples;

import java.util.SplittableRandom;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.util.Collector;

/** Splits sentences of ten random words and keeps a count for each word. */
public final class SentenceWordCount {
  private SentenceWordCount() {}

  static String sentence(long number) {
    return Words.sentence(new SplittableRandom(number), 10);
  }

  static DataStream<Tuple2<String, Long>> count(DataStream<String> sentences) {
    return sentences
        .flatMap(SentenceWordCount::split, Types.TUPLE(Types.STRING, Types.LONG))
        .name("split")
        .keyBy(word -> word.f0, Types.STRING)
        .reduce((total, word) -> Tuple2.of(total.f0, total.f1 + word.f1))
        .name("count");
  }

  private static void split(String sentence, Collector<Tuple2<String, Long>> words) {
    for (String word : sentence.split(" ")) {
      if (!word.isEmpty()) words.collect(Tuple2.of(word, 1L));
    }
  }

  public static void main(String[] args) throws Exception {
    var options = Options.of(args);
    var env = StreamExecutionEnvironment.getExecutionEnvironment();
    String brokers = options.arguments().get("kafka");
    var sentences =
        brokers == null
            ? options.feed(env, SentenceWordCount::sentence, String.class)
            : KafkaSentences.read(env, brokers);
    count(options.shuffle(sentences)).sinkTo(new DiscardingSink<>()).name("discard");
    env.execute("SentenceWordCount");
  }
}
