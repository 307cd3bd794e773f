// Checks a function against its tests: npm install && npm start -- 127.0.0.1:9000
import { connect, Verdict } from "assay-client";
import { CheckService } from "assay-client/orchestrator/v1/check_pb";

const reply = await connect(CheckService, process.argv[2]).check({
  code: "def add(a, b):\n    return a + b\n",
  tests: "assert add(2, 3) == 5",
});
console.log(Verdict[reply.verdict]);
