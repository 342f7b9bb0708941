package wattmesh.examples;

import java.io.Serializable;
import java.util.SplittableRandom;
import java.util.TreeMap;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichMapFunction;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.functions.KeySelector;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;

/**
 * One lane keeps a moving average of the bytes sent to each address, and flags spikes. The other looks up the click's
 * place and counts by place, by visitor and page, and by page. Each lane has slots of its own, and the second does
 * more.
 */
public final class ClickAnalysis {
  public record Click(long id, int address, String page, int bytes) {}

  public record Traffic(long id, double averageBytes, boolean spike) {}

  public record Visit(long id, int address, String page, String place, long fromPlace, boolean repeat, long toPage) {}

  public record Report(Traffic traffic, Visit visit) {}

  private static final int ADDRESSES = 1024;
  private static final int PAGES = 16;
  private static final int ADDRESSES_PER_PLACE = 16;
  /** Made-up places, by the first address of their range. */
  private static final TreeMap<Integer, String> PLACES = new TreeMap<>();

  static {
    for (int first = 0; first < ADDRESSES; first += ADDRESSES_PER_PLACE) PLACES.put(first, Words.get(first));
  }

  private ClickAnalysis() {}

  static Click click(long number) {
    var random = new SplittableRandom(number);
    int bytes = random.nextInt(500, 1500) * (random.nextInt(100) == 0 ? 10 : 1);
    return new Click(number, random.nextInt(ADDRESSES), "/" + Words.get(random.nextInt(PAGES)), bytes);
  }

  static SingleOutputStreamOperator<Report> analyse(DataStream<Click> clicks) {
    var traffic = clicks.keyBy(Click::address, Types.INT).map(new Spikes()).name("spikes").slotSharingGroup("traffic");
    var visits = clicks.map(ClickAnalysis::locate).name("place").slotSharingGroup("visits");
    visits = count(visits, "counts by place", Visit::place,
        (v, count) -> new Visit(v.id(), v.address(), v.page(), v.place(), count, false, 0));
    visits = count(visits, "repeat visits", v -> v.address() + v.page(),
        (v, count) -> new Visit(v.id(), v.address(), v.page(), v.place(), v.fromPlace(), count > 1, 0));
    visits = count(visits, "totals by page", Visit::page,
        (v, count) -> new Visit(v.id(), v.address(), v.page(), v.place(), v.fromPlace(), v.repeat(), count));
    return traffic
        .connect(visits)
        .keyBy(Traffic::id, Visit::id, Types.LONG)
        .process(new JoinById<>(Traffic.class, Visit.class, Report::new), Types.POJO(Report.class))
        .name("join")
        .slotSharingGroup("default");
  }

  private static Visit locate(Click click) {
    String place = PLACES.floorEntry(click.address()).getValue();
    return new Visit(click.id(), click.address(), click.page(), place, 0, false, 0);
  }

  private static SingleOutputStreamOperator<Visit> count(
      DataStream<Visit> visits, String name, KeySelector<Visit, String> key, Note note) {
    return visits.keyBy(key, Types.STRING).map(new Count(note)).name(name);
  }

  private interface Note extends Serializable {
    Visit with(Visit visit, long count);
  }

  /** Notes on each visit how many there have been with its key. */
  private static final class Count extends RichMapFunction<Visit, Visit> {
    private final Note note;
    private transient ValueState<Long> seen;

    Count(Note note) {
      this.note = note;
    }

    @Override
    public void open(OpenContext context) {
      seen = getRuntimeContext().getState(new ValueStateDescriptor<>("seen", Types.LONG));
    }

    @Override
    public Visit map(Visit visit) throws Exception {
      long count = seen.value() == null ? 1 : seen.value() + 1;
      seen.update(count);
      return note.with(visit, count);
    }
  }

  /** A spike is more than three times the address's exponential moving average before it. */
  private static final class Spikes extends RichMapFunction<Click, Traffic> {
    private static final double WEIGHT = 0.1;
    private static final double SPIKE_FACTOR = 3;

    private transient ValueState<Double> average;

    @Override
    public void open(OpenContext context) {
      average = getRuntimeContext().getState(new ValueStateDescriptor<>("average", Types.DOUBLE));
    }

    @Override
    public Traffic map(Click click) throws Exception {
      double before = average.value() == null ? click.bytes() : average.value();
      double after = before + WEIGHT * (click.bytes() - before);
      average.update(after);
      return new Traffic(click.id(), after, click.bytes() > SPIKE_FACTOR * before);
    }
  }

  public static void main(String[] args) throws Exception {
    var env = StreamExecutionEnvironment.getExecutionEnvironment();
    var clicks = Options.of(args).feed(env, ClickAnalysis::click, Click.class);
    analyse(clicks).sinkTo(new DiscardingSink<>()).name("discard");
    env.execute("ClickAnalysis");
  }
}
