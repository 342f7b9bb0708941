package wattmesh.examples;

import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;

/** Runs each argument as one SQL statement. An INSERT starts a job. */
public final class RunSql {
  public static void main(String[] statements) {
    var tables = StreamTableEnvironment.create(StreamExecutionEnvironment.getExecutionEnvironment());
    for (String statement : statements) tables.executeSql(statement);
  }
}
