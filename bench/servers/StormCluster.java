import java.util.Map;
import org.apache.storm.Config;
import org.apache.storm.LocalCluster;
import org.apache.storm.generated.Nimbus;
import org.apache.storm.security.auth.ThriftConnectionType;
import org.apache.storm.security.auth.ThriftServer;
import org.apache.storm.spout.SpoutOutputCollector;
import org.apache.storm.task.TopologyContext;
import org.apache.storm.topology.BasicOutputCollector;
import org.apache.storm.topology.OutputFieldsDeclarer;
import org.apache.storm.topology.TopologyBuilder;
import org.apache.storm.topology.base.BaseBasicBolt;
import org.apache.storm.topology.base.BaseRichSpout;
import org.apache.storm.tuple.Fields;
import org.apache.storm.tuple.Tuple;
import org.apache.storm.tuple.Values;
import org.apache.storm.utils.Utils;

/** Nimbus, a supervisor and the UI in one JVM, running one topology. Arguments: its name, and tuples a second. */
public class StormCluster {
  public static class ClockSpout extends BaseRichSpout {
    private final int rate;
    private transient SpoutOutputCollector collector;
    private long startNanos;
    private long emitted;

    ClockSpout(int rate) {
      this.rate = rate;
    }

    @Override
    public void open(Map conf, TopologyContext context, SpoutOutputCollector collector) {
      this.collector = collector;
      startNanos = System.nanoTime();
    }

    @Override
    public void nextTuple() {
      long due = (long) ((System.nanoTime() - startNanos) / 1e9 * rate);
      while (emitted < due) collector.emit(new Values(emitted), emitted++);
      Utils.sleep(20);
    }

    @Override
    public void declareOutputFields(OutputFieldsDeclarer declarer) {
      declarer.declare(new Fields("number"));
    }
  }

  public static class Discard extends BaseBasicBolt {
    @Override
    public void execute(Tuple tuple, BasicOutputCollector collector) {}

    @Override
    public void declareOutputFields(OutputFieldsDeclarer declarer) {}
  }

  public static void main(String[] args) throws Exception {
    LocalCluster cluster = new LocalCluster();
    // A local cluster does not listen, and the UI reaches Nimbus by Thrift.
    Nimbus.Iface nimbus = (Nimbus.Iface) cluster.getState().get(clojure.lang.Keyword.intern("nimbus"));
    ThriftServer thrift =
        new ThriftServer(Utils.readStormConfig(), new Nimbus.Processor<>(nimbus), ThriftConnectionType.NIMBUS);
    new Thread(thrift::serve).start();

    TopologyBuilder builder = new TopologyBuilder();
    builder.setSpout("clock", new ClockSpout(Integer.parseInt(args[1])));
    builder.setBolt("discard all", new Discard(), 2).setNumTasks(4).shuffleGrouping("clock");
    Config config = new Config();
    // A rebalance waits this long.
    config.setMessageTimeoutSecs(5);
    cluster.submitTopology(args[0], config, builder.createTopology());
    org.apache.storm.ui.core.main(new String[0]);
  }
}
