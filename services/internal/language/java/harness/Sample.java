import java.util.*;
import java.util.stream.*;

/** Makes the compiler load the classes that it needs for ordinary code. */
public class Sample {
    enum Kind { ONE }

    public static void main(String[] arguments) throws Exception {
        List<Integer> numbers = new ArrayList<>(Arrays.asList(1, 2));
        Map<String, Double> table = new HashMap<>() {};
        for (int number : numbers.stream().map(n -> n * 2).sorted(Integer::compare).collect(Collectors.toList())) {
            try (Scanner scanner = new Scanner("a" + number + 'b' + 1.5f)) {
                switch (scanner.next()) {
                    case "a": table.put("a", number > 1 ? Math.abs(1.0) : 2);
                    default: assert numbers.size() == new int[] {1}.length : Kind.ONE;
                }
            } catch (RuntimeException error) {
                throw new AssertionError(error);
            }
        }
    }
}
