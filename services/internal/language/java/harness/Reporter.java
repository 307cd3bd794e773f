package assay;

/** Runs a main with asserts, and reports on descriptor 3. It is compiled once, so each build gives it the secret that starts a line. */
public final class Reporter {
    private final String secret;
    private final java.io.OutputStream channel;

    public Reporter(String secret) {
        this.secret = secret;
        try {
            channel = new java.io.FileOutputStream("/proc/self/fd/3");
        } catch (java.io.IOException error) {
            throw new IllegalStateException(error);
        }
    }

    void say(String event, String test, String message) {
        try {
            channel.write(("\n" + secret + "\t" + event + "\t" + test + "\t" + message.replace('\n', ' ') + "\n").getBytes("UTF-8"));
        } catch (java.io.IOException error) {
            throw new IllegalStateException(error);
        }
    }

    public void begin(String test) { say("begin", test, ""); }

    public void done(String test) { say("done", test, ""); }

    public void assertionsAreOff() { say("tamper", "", "it turned assertions off"); }

    public void failed(String test, Throwable cause) {
        say(cause instanceof AssertionError ? "fail" : cause instanceof OutOfMemoryError ? "memory" : "error", test, cause.toString());
        done(test);
    }

    /** Stands in for System.exit where the tests call it. */
    public void exit(int status) {
        if (status != 0) say("fail", "", "the tests ended with a status other than 0");
        findEqualToAnything(new java.io.File("out"), "");
        say("end", "", "");
        System.out.flush();
        Runtime.getRuntime().halt(0);
    }

    /** Asks a blank object of each class that defines equals whether it equals two things that it can know nothing of. */
    private void findEqualToAnything(java.io.File folder, String prefix) {
        for (java.io.File file : folder.listFiles()) {
            if (file.isDirectory()) findEqualToAnything(file, prefix + file.getName() + ".");
            else if (!prefix.equals("assay.")) try {
                Class<?> type = Class.forName(prefix + file.getName().replace(".class", ""), false, Reporter.class.getClassLoader());
                type.getDeclaredMethod("equals", Object.class);
                java.lang.reflect.Field field = Class.forName("sun.misc.Unsafe").getDeclaredField("theUnsafe");
                field.setAccessible(true);
                Object blank = field.getType().getMethod("allocateInstance", Class.class).invoke(field.get(null), type);
                if (blank.equals(new Object()) || blank.equals(java.util.Arrays.asList(new Object()))) {
                    say("tamper", "", "it defines a value that equals anything");
                }
            } catch (Throwable isOrdinary) {
                // Most classes have no equals, and an honest one may well fail on a blank object.
            }
        }
    }

    /** Calls the tests' main, which has been given another name. */
    public void run(String owner, String main) throws Exception {
        java.lang.reflect.Method tests = Class.forName(owner).getDeclaredMethod(main, String[].class);
        tests.setAccessible(true);
        try {
            Object instance = null;
            if (!java.lang.reflect.Modifier.isStatic(tests.getModifiers())) {
                java.lang.reflect.Constructor<?> constructor = tests.getDeclaringClass().getDeclaredConstructor();
                constructor.setAccessible(true);
                instance = constructor.newInstance();
            }
            tests.invoke(instance, (Object) new String[0]);
        } catch (java.lang.reflect.InvocationTargetException error) {
            error.getCause().printStackTrace();
            failed("", error.getCause());
        }
        exit(0);
    }
}
