// This example checks a function against its tests: go run ./gen/examples/go 127.0.0.1:9000
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"

	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("give the server's address, such as 127.0.0.1:9000")
	}
	conn, err := grpc.NewClient(os.Args[1], grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		log.Fatal(err)
	}
	defer conn.Close()

	ctx := metadata.AppendToOutgoingContext(context.Background(), "authorization", "Bearer "+os.Getenv("ASSAY_API_KEY"))
	reply, err := orchestratorv1.NewCheckServiceClient(conn).Check(ctx, &orchestratorv1.CheckRequest{
		Code:  "def add(a, b):\n    return a + b\n",
		Tests: "assert add(2, 3) == 5",
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(reply.GetVerdict())
}
