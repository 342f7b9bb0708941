package wattmesh.examples;

import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.serialization.SimpleStringSchema;
import org.apache.flink.connector.kafka.sink.KafkaRecordSerializationSchema;
import org.apache.flink.connector.kafka.sink.KafkaSink;
import org.apache.flink.connector.kafka.source.KafkaSource;
import org.apache.flink.connector.kafka.source.enumerator.initializer.OffsetsInitializer;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.kafka.clients.consumer.OffsetResetStrategy;

/** The Kafka topic that SentenceWordCount reads when given {@code --kafka HOST:PORT}, and a job that fills it. */
public final class KafkaSentences {
  private static final String TOPIC = "sentences";

  private KafkaSentences() {}

  static DataStream<String> read(StreamExecutionEnvironment env, String brokers) {
    var source =
        KafkaSource.<String>builder()
            .setBootstrapServers(brokers)
            .setTopics(TOPIC)
            .setGroupId("SentenceWordCount")
            .setStartingOffsets(OffsetsInitializer.committedOffsets(OffsetResetStrategy.EARLIEST))
            .setValueOnlyDeserializer(new SimpleStringSchema())
            .build();
    return env.fromSource(source, WatermarkStrategy.noWatermarks(), TOPIC);
  }

  public static void main(String[] args) throws Exception {
    var options = Options.of(args);
    var env = StreamExecutionEnvironment.getExecutionEnvironment();
    var records =
        KafkaRecordSerializationSchema.<String>builder()
            .setTopic(TOPIC)
            .setValueSerializationSchema(new SimpleStringSchema());
    var sink =
        KafkaSink.<String>builder()
            .setBootstrapServers(options.arguments().getRequired("kafka"))
            .setRecordSerializer(records.build())
            .build();
    options.feed(env, SentenceWordCount::sentence, String.class).sinkTo(sink).name(TOPIC);
    env.execute("KafkaSentences");
  }
}
