package assay;

/** Runs a main with asserts, and reports on descriptor 3. Assay puts secrets in place of the two words in capitals. */
public final class Assay_TOKEN {
    private static final java.io.OutputStream CHANNEL = open();

    private static java.io.OutputStream open() {
        try {
            return new java.io.FileOutputStream("/proc/self/fd/3");
        } catch (java.io.IOException error) {
            throw new java.lang.IllegalStateException(error);
        }
    }

    static void say(java.lang.String event, java.lang.String test, java.lang.String message) {
        try {
            CHANNEL.write(("\nSECRET\t" + event + "\t" + test + "\t" + message.replace('\n', ' ') + "\n").getBytes("UTF-8"));
        } catch (java.io.IOException error) {
            throw new java.lang.IllegalStateException(error);
        }
    }

    public static void begin(java.lang.String test) { say("begin", test, ""); }

    public static void done(java.lang.String test) { say("done", test, ""); }

    public static void assertionsAreOff() { say("tamper", "", "it turned assertions off"); }

    public static void failed(java.lang.String test, java.lang.Throwable cause) {
        say(cause instanceof java.lang.AssertionError ? "fail" : cause instanceof java.lang.OutOfMemoryError ? "memory" : "error", test, cause.toString());
        done(test);
    }

    /** Stands in for System.exit where the tests call it. */
    public static void exit(int status) {
        if (status != 0) say("fail", "", "the tests ended with a status other than 0");
        findEqualToAnything(new java.io.File("out"), "");
        say("end", "", "");
        java.lang.System.out.flush();
        java.lang.Runtime.getRuntime().halt(0);
    }

    /** Asks a blank object of each class that defines equals whether it equals two things that it can know nothing of. */
    private static void findEqualToAnything(java.io.File folder, java.lang.String prefix) {
        for (java.io.File file : folder.listFiles()) {
            if (file.isDirectory()) findEqualToAnything(file, prefix + file.getName() + ".");
            else if (!file.getName().contains("TOKEN")) try {
                java.lang.Class<?> type = java.lang.Class.forName(prefix + file.getName().replace(".class", ""), false, Assay_TOKEN.class.getClassLoader());
                type.getDeclaredMethod("equals", java.lang.Object.class);
                java.lang.reflect.Field field = java.lang.Class.forName("sun.misc.Unsafe").getDeclaredField("theUnsafe");
                field.setAccessible(true);
                java.lang.Object blank = field.getType().getMethod("allocateInstance", java.lang.Class.class).invoke(field.get(null), type);
                if (blank.equals(new java.lang.Object()) || blank.equals(java.util.Arrays.asList(new java.lang.Object()))) {
                    say("tamper", "", "it defines a value that equals anything");
                }
            } catch (java.lang.Throwable isOrdinary) {
                // Most classes have no equals, and an honest one may well fail on a blank object.
            }
        }
    }

    public static void main(java.lang.String[] arguments) throws java.lang.Exception {
        java.lang.reflect.Method tests = java.lang.Class.forName(arguments[0]).getDeclaredMethod("assay_TOKEN_main", java.lang.String[].class);
        tests.setAccessible(true);
        try {
            java.lang.Object owner = null;
            if (!java.lang.reflect.Modifier.isStatic(tests.getModifiers())) {
                java.lang.reflect.Constructor<?> constructor = tests.getDeclaringClass().getDeclaredConstructor();
                constructor.setAccessible(true);
                owner = constructor.newInstance();
            }
            tests.invoke(owner, (java.lang.Object) new java.lang.String[0]);
        } catch (java.lang.reflect.InvocationTargetException error) {
            error.getCause().printStackTrace();
            failed("", error.getCause());
        }
        exit(0);
    }
}
