package wattmesh.examples;

import java.util.SplittableRandom;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.util.Collector;

/**
 * Trades feed each symbol's volume-weighted average price over the last minute. A quote below that price is a bargain,
 * whose index is its volume times e to the power of the difference.
 */
public final class BargainIndex {
  public record Tick(boolean trade, String symbol, long second, double price, long volume) {}

  public record Bargain(String symbol, double price, double averagePrice, double index) {}

  private static final int SYMBOLS = 500;
  /** The market's own clock, so that a replay gives the same bargains. */
  private static final int TICKS_PER_SECOND = 5000;

  private BargainIndex() {}

  /** A line of the form {@code trade,SYMBOL,second,price,volume}, or the same for a quote. */
  static String line(long number) {
    var random = new SplittableRandom(number);
    int symbol = random.nextInt(SYMBOLS);
    double price = (2000 + 10 * symbol + random.nextInt(200)) / 100.0;
    String kind = random.nextBoolean() ? "trade" : "quote";
    long second = number / TICKS_PER_SECOND;
    return kind + "," + Words.get(symbol) + "," + second + "," + price + "," + random.nextInt(1, 1000);
  }

  private static Tick parse(String line) {
    String[] field = line.split(",");
    return new Tick(
        field[0].equals("trade"),
        field[1],
        Long.parseLong(field[2]),
        Double.parseDouble(field[3]),
        Long.parseLong(field[4]));
  }

  static DataStream<Bargain> find(DataStream<String> lines) {
    return lines
        .map(BargainIndex::parse)
        .name("parse")
        .keyBy(Tick::symbol, Types.STRING)
        .process(new Judge())
        .name("judge");
  }

  /** A symbol's trades of the last minute, added up by the second. */
  public static final class Minute {
    private static final int SECONDS = 60;

    public long[] second = new long[SECONDS];
    public long[] volume = new long[SECONDS];
    public double[] turnover = new double[SECONDS];

    void add(Tick trade) {
      int slot = (int) (trade.second() % SECONDS);
      if (trade.second() < second[slot]) return;
      if (trade.second() > second[slot]) {
        second[slot] = trade.second();
        volume[slot] = 0;
        turnover[slot] = 0;
      }
      volume[slot] += trade.volume();
      turnover[slot] += trade.price() * trade.volume();
    }

    /** NaN if nothing was traded. */
    double averagePrice(long nowSecond) {
      double totalVolume = 0;
      double totalTurnover = 0;
      for (int slot = 0; slot < SECONDS; slot++) {
        if (second[slot] <= nowSecond - SECONDS || second[slot] > nowSecond) continue;
        totalVolume += volume[slot];
        totalTurnover += turnover[slot];
      }
      return totalTurnover / totalVolume;
    }
  }

  private static final class Judge extends KeyedProcessFunction<String, Tick, Bargain> {
    private transient ValueState<Minute> trades;

    @Override
    public void open(OpenContext context) {
      trades = getRuntimeContext().getState(new ValueStateDescriptor<>("trades", Minute.class));
    }

    @Override
    public void processElement(Tick tick, Context context, Collector<Bargain> bargains) throws Exception {
      Minute minute = trades.value() == null ? new Minute() : trades.value();
      if (tick.trade()) {
        minute.add(tick);
        trades.update(minute);
        return;
      }
      double average = minute.averagePrice(tick.second());
      if (tick.price() < average) {
        double index = Math.exp(average - tick.price()) * tick.volume();
        bargains.collect(new Bargain(tick.symbol(), tick.price(), average, index));
      }
    }
  }

  public static void main(String[] args) throws Exception {
    var options = Options.of(args);
    var env = StreamExecutionEnvironment.getExecutionEnvironment();
    var lines = options.feed(env, BargainIndex::line, String.class);
    find(options.shuffle(lines)).sinkTo(new DiscardingSink<>()).name("discard");
    env.execute("BargainIndex");
  }
}
