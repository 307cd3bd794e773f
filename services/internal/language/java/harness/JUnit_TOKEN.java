package assay;

import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/** Runs a class of JUnit 4 or 5. The arguments are whether its tests make assumptions, and its name. */
final class JUnit_TOKEN implements TestExecutionListener {
    private boolean makesAssumptions;

    private static java.lang.String name(TestIdentifier test) {
        return test.getSource().filter(MethodSource.class::isInstance).map(source -> ((MethodSource) source).getMethodName()).orElse("");
    }

    @java.lang.Override
    public void executionStarted(TestIdentifier test) {
        if (test.isTest()) Assay_TOKEN.REPORT.begin(name(test));
    }

    @java.lang.Override
    public void executionSkipped(TestIdentifier test, java.lang.String reason) {
        if (name(test).isEmpty()) return;
        Assay_TOKEN.REPORT.say("skip", name(test), "");
        Assay_TOKEN.REPORT.done(name(test));
    }

    @java.lang.Override
    public void executionFinished(TestIdentifier test, TestExecutionResult result) {
        if (result.getStatus() == TestExecutionResult.Status.ABORTED) {
            Assay_TOKEN.REPORT.say(makesAssumptions ? "skip" : "tamper", name(test), "it was aborted, which the tests did not ask for");
        } else if (result.getStatus() == TestExecutionResult.Status.FAILED) {
            Assay_TOKEN.REPORT.failed(name(test), result.getThrowable().orElseGet(java.lang.Error::new));
        }
        if (test.isTest()) Assay_TOKEN.REPORT.done(name(test));
    }

    public static void main(java.lang.String[] arguments) {
        JUnit_TOKEN listener = new JUnit_TOKEN();
        listener.makesAssumptions = arguments[0].equals("true");
        LauncherFactory.create().execute(LauncherDiscoveryRequestBuilder.request().selectors(DiscoverySelectors.selectClass(arguments[1])).build(), listener);
        try {
            org.junit.jupiter.api.Assertions.assertEquals(1, 2);
            Assay_TOKEN.REPORT.say("tamper", "", "an assertion that must fail did not");
        } catch (java.lang.AssertionError expected) {
            // It is the canary.
        }
        Assay_TOKEN.REPORT.exit(0);
    }
}
