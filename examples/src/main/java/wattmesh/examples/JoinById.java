package wattmesh.examples;

import org.apache.flink.api.common.functions.JoinFunction;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.streaming.api.functions.co.KeyedCoProcessFunction;
import org.apache.flink.util.Collector;

/** Joins two lanes that each give exactly one result for an id. Whichever comes first waits for the other. */
final class JoinById<A, B, R> extends KeyedCoProcessFunction<Long, A, B, R> {
  private final Class<A> firstType;
  private final Class<B> secondType;
  private final JoinFunction<A, B, R> combine;
  private transient ValueState<A> waitingFirst;
  private transient ValueState<B> waitingSecond;

  JoinById(Class<A> firstType, Class<B> secondType, JoinFunction<A, B, R> combine) {
    this.firstType = firstType;
    this.secondType = secondType;
    this.combine = combine;
  }

  @Override
  public void open(OpenContext context) {
    waitingFirst = getRuntimeContext().getState(new ValueStateDescriptor<>("first", firstType));
    waitingSecond = getRuntimeContext().getState(new ValueStateDescriptor<>("second", secondType));
  }

  @Override
  public void processElement1(A first, Context context, Collector<R> joined) throws Exception {
    meet(first, waitingSecond.value(), joined);
  }

  @Override
  public void processElement2(B second, Context context, Collector<R> joined) throws Exception {
    meet(waitingFirst.value(), second, joined);
  }

  private void meet(A first, B second, Collector<R> joined) throws Exception {
    if (first == null) {
      waitingSecond.update(second);
    } else if (second == null) {
      waitingFirst.update(first);
    } else {
      waitingFirst.clear();
      waitingSecond.clear();
      joined.collect(combine.join(first, second));
    }
  }
}
