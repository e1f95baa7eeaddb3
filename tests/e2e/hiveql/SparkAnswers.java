import com.fasterxml.jackson.databind.ObjectMapper;
import java.time.LocalDate;
import java.util.*;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.*;
import org.apache.spark.sql.catalyst.optimizer.*;
import org.apache.spark.sql.catalyst.plans.logical.*;
import org.apache.spark.sql.catalyst.util.*;
import org.apache.spark.sql.classic.SparkSession;
import org.apache.spark.sql.types.*;
import org.apache.spark.unsafe.types.UTF8String;
import scala.Option;
import scala.jdk.javaapi.CollectionConverters;

/** Runs in Spark's JVM, and gives its exact values as JSON. See Answer in answers.py. */
public class SparkAnswers {
  // The days that skep prints in any zone.
  static final long FIRST_DAY = LocalDate.of(1, 1, 3).toEpochDay();
  static final long LAST_DAY = LocalDate.of(9999, 12, 29).toEpochDay();
  static final ObjectMapper JSON = new ObjectMapper();

  final SparkSession parent;
  final Map<String, SparkSession> sessions = new ConcurrentHashMap<>();

  public SparkAnswers(SparkSession parent) {
    this.parent = parent;
  }

  /** The answer to a statement, by a job. */
  public String run(String sql, boolean ansi, String zone) throws Exception {
    var found = answer("", () -> {
      var execution = enter(ansi, zone).sql(sql).queryExecution();
      var rows = List.of(execution.executedPlan().executeCollect());
      return describe(execution.analyzed(), rows, zone);
    });
    SparkSession.setActiveSession(parent);
    return JSON.writeValueAsString(found);
  }

  /**
   * An answer for each column of a SELECT from VALUES, without a job. Null if they cannot be
   * answered apart, as when one does not bind or is an aggregate.
   */
  public String evaluate(String sql, int columns, boolean ansi, String zone) throws Exception {
    var state = enter(ansi, zone).sessionState();
    try {
      var tracker = new org.apache.spark.sql.catalyst.QueryPlanningTracker(Option.empty());
      var plan = state.analyzer().executeAndCheck(state.sqlParser().parsePlan(sql), tracker);
      if (!(plan instanceof Project project)
          || !(project.child() instanceof SubqueryAlias)
          || project.projectList().size() != columns) return null;
      var input = state.optimizer().execute(project.child());
      var answers = new ArrayList<Object>();
      for (var column : CollectionConverters.asJava(project.projectList())) {
        var alone = new Project(CollectionConverters.asScala(List.of(column)).toList(), input);
        answers.add(answer(column.toAttribute().dataType().catalogString(), () -> {
          var ready = RewriteWithExpression.apply(
              SpecialDatetimeValues.apply(ReplaceExpressions.apply(alone)));
          return ConvertToLocalRelation.apply(ready) instanceof LocalRelation result
              ? describe(alone, CollectionConverters.asJava(result.data()), zone)
              : null;
        }));
      }
      return JSON.writeValueAsString(answers);
    } catch (Exception error) {
      return columns > 1 ? null : JSON.writeValueAsString(List.of(failure(error, "")));
    } finally {
      SparkSession.setActiveSession(parent);
    }
  }

  SparkSession enter(boolean ansi, String zone) {
    var session = sessions.computeIfAbsent(ansi + zone, key -> {
      var made = parent.newSession();
      made.conf().set("spark.sql.ansi.enabled", ansi);
      made.conf().set("spark.sql.session.timeZone", zone);
      // For a few rows, these cost more than they save.
      made.conf().set("spark.sql.codegen.wholeStage", false);
      made.conf().set("spark.sql.codegen.factoryMode", "NO_CODEGEN");
      made.conf().set("spark.sql.adaptive.enabled", false);
      made.conf().set("spark.sql.shuffle.partitions", 1);
      made.conf().set("spark.sql.leafNodeDefaultParallelism", 1);
      made.sql("USE judged");
      return made;
    });
    SparkSession.setActiveSession(session);
    return session;
  }

  static Object answer(String type, java.util.concurrent.Callable<Object> work) {
    try {
      return work.call();
    } catch (Exception | AssertionError | VirtualMachineError error) {
      return failure(error, type);
    }
  }

  static Object failure(Throwable error, String type) {
    var message = Objects.requireNonNullElse(error.getMessage(), error.toString()).strip();
    var binds = !(error instanceof org.apache.spark.sql.AnalysisException);
    return Map.of("error", message.lines().findFirst().orElse("?"), "binds", binds, "type", type);
  }

  static Object describe(LogicalPlan plan, List<InternalRow> rows, String zone) throws Exception {
    var columns = new ArrayList<Object>();
    for (var field : plan.schema().fields()) {
      var type = field.dataType();
      var values = new ArrayList<Object>();
      var texts = new ArrayList<Object>();
      var encoder = new Encoder();
      for (var row : rows) values.add(encoder.encode(row.get(columns.size(), type), type));
      if (encoder.needsText || !isStorable(type)) {
        for (var row : rows) {
          var value = new Literal(row.get(columns.size(), type), type);
          var text = new Cast(value, DataTypes.StringType, Option.apply(zone)).eval(null);
          texts.add(encoder.encode(text, DataTypes.StringType));
        }
      }
      columns.add(Map.of(
          "name", field.name(),
          "type", type.catalogString(),
          "shape", JSON.readTree(type.json()),
          "as_text", !texts.isEmpty(),
          "is_unicode", encoder.isUnicode,
          "values", texts.isEmpty() ? values : texts));
    }
    return Map.of("columns", columns, "ordered", isOrdered(plan));
  }

  static boolean isOrdered(LogicalPlan plan) {
    if (plan instanceof Sort sort) return sort.global();
    boolean keepsOrder = plan instanceof Project || plan instanceof GlobalLimit
        || plan instanceof LocalLimit || plan instanceof Offset || plan instanceof WithCTE;
    return keepsOrder && isOrdered(plan.children().last());
  }

  static boolean isStorable(DataType type) {
    return !type.existsRecursively(part -> part instanceof NullType
        || part instanceof AnsiIntervalType || part instanceof CalendarIntervalType);
  }

  static class Encoder {
    boolean needsText = false;
    boolean isUnicode = true;

    Object encode(Object value, DataType type) {
      if (value == null || value instanceof Boolean) return value;
      if (value instanceof byte[] bytes) return java.util.Base64.getEncoder().encodeToString(bytes);
      if (value instanceof Decimal decimal) return decimal.toJavaBigDecimal().toPlainString();
      if (value instanceof UTF8String text) isUnicode &= text.isValid();
      if (type instanceof DateType || type instanceof TimestampType) {
        long day = value instanceof Long micros ? micros / 86_400_000_000L : (Integer) value;
        needsText |= day < FIRST_DAY || day > LAST_DAY;
      }
      var parts = new ArrayList<Object>();
      if (type instanceof ArrayType array) {
        var data = (ArrayData) value;
        for (int i = 0; i < data.numElements(); ++i) parts.add(part(data, i, array.elementType()));
      } else if (type instanceof MapType map) {
        var data = (MapData) value;
        for (int i = 0; i < data.numElements(); ++i) {
          parts.add(Arrays.asList(
              part(data.keyArray(), i, map.keyType()), part(data.valueArray(), i, map.valueType())));
        }
      } else if (type instanceof StructType struct) {
        for (var field : struct.fields())
          parts.add(part((InternalRow) value, parts.size(), field.dataType()));
      } else {
        return value.toString();
      }
      return parts;
    }

    Object part(SpecializedGetters whole, int i, DataType type) {
      return whole.isNullAt(i) ? null : encode(whole.get(i, type), type);
    }
  }
}
