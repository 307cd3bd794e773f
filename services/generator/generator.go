// Package generator serves one model turn at a time: it renders the prompt, asks the model and parses
// the reply. It is the only service that holds model keys, and it never sees a private suite.
package generator

import (
	"cmp"
	"context"
	"path/filepath"
	"reflect"
	"strings"
	"sync"

	"github.com/sashabaranov/go-openai"
	"go.uber.org/zap"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	generatorv1 "github.com/assay/assay/gen/go/assay/generator/v1"
	"github.com/assay/assay/services/generator/internal/chat"
	"github.com/assay/assay/services/generator/internal/prompt"
	"github.com/assay/assay/services/internal/config"
	"github.com/assay/assay/services/internal/rpc"
	"github.com/assay/assay/services/internal/rules"
)

// Config is the Generator's settings.
type Config = config.Models

// Server implements GeneratorService.
type Server struct {
	generatorv1.UnimplementedGeneratorServiceServer

	config   Config
	coder    role
	reviewer role
	prices   prices
	log      *zap.Logger
}

type role struct {
	config.Model
	client *chat.Client
}

// New returns a Generator. With no model set, it still renders and extracts.
func New(cfg Config, log *zap.Logger) (*Server, error) {
	s := &Server{config: cfg, coder: role{Model: cfg.Coder}, reviewer: role{Model: cfg.Reviewer}, log: log}
	var err error
	if s.prices, err = readPrices(cfg.PriceFile); err != nil {
		return nil, err
	}
	if s.coder.client, err = chat.New(cfg.Coder.Endpoint, cfg); err != nil {
		return nil, err
	}
	// Roles with one account share a client, and so its allowance.
	s.reviewer.client = s.coder.client
	if a, b := cfg.Coder.Endpoint, cfg.Reviewer.Endpoint; a.BaseURL != b.BaseURL || a.Key != b.Key {
		s.reviewer.client, err = chat.New(b, cfg)
	}
	return s, err
}

// Close drops idle connections to the endpoints.
func (s *Server) Close() error {
	s.coder.client.Close()
	s.reviewer.client.Close()
	return nil
}

// Generate implements GeneratorService.
func (s *Server) Generate(ctx context.Context, request *generatorv1.GenerateRequest) (*generatorv1.GenerateResponse, error) {
	version, err := rules.Parse(request.GetRulesVersion(), rules.Current)
	if err != nil {
		return nil, err
	}
	rendered, err := prompt.For(version).Render(request.GetTurn())
	if err != nil {
		return nil, status.Error(codes.InvalidArgument, err.Error())
	}
	r := s.coder
	if request.GetRole() == generatorv1.Role_ROLE_REVIEWER {
		r = s.reviewer
	}
	var response *generatorv1.GenerateResponse
	switch {
	case request.ScriptedReply != nil:
		response = standIn(rules.ScriptedModel, rendered, request.GetScriptedReply())
		response.Priced = true
	case request.GetOptions().GetExternal() && request.GetTurn().GetEditProject() != nil:
		response, err = s.askCommandToEdit(ctx, r, request.GetFolder(), rendered)
	case request.GetOptions().GetExternal():
		response, err = s.askCommand(ctx, r, version, request.GetTurn(), rendered)
	default:
		response, err = s.askModel(ctx, r, request, rendered)
	}
	if err != nil {
		return nil, err
	}
	response.Prompt = rendered
	response.Answer, response.Failure = parse(version, request.GetTurn(), response)
	if response.GetFailure().GetFault() == generatorv1.Fault_FAULT_TRUNCATED && response.GetFinishReason() == "length" {
		response.Usage.TruncatedReplies = new(int32(1))
	}
	rpc.Log(ctx, s.log).Debug("model answered", zap.String("model", response.GetAnsweringModel()), zap.String("template", rendered.GetTemplate()),
		zap.Int("attempts", len(response.GetAttempts())), zap.Stringer("fault", response.GetFailure().GetFault()))
	return response, nil
}

func (s *Server) askModel(ctx context.Context, r role, request *generatorv1.GenerateRequest, rendered *generatorv1.Prompt) (*generatorv1.GenerateResponse, error) {
	options := cmp.Or(request.GetOptions(), &generatorv1.ModelOptions{})
	call := chat.Request{
		Model:           cmp.Or(options.GetModel(), r.Name),
		Prompt:          rendered,
		ReasoningEffort: cmp.Or(options.GetReasoningEffort(), r.ReasoningEffort),
		ExtraBody:       r.ExtraBody,
		MaxTokens:       cmp.Or(int(options.GetMaxTokens()), s.config.MaxTokens),
		Temperature:     cmp.Or(options.Temperature, s.config.Temperature),
		Seed:            options.Seed,
		Pacing:          options.GetPacing(),
	}
	call.CapIsDefault = s.config.MaxTokensIsDefault && call.MaxTokens == s.config.MaxTokens
	if call.Model == "" {
		return nil, r.noModel()
	}
	if request.GetTurn().GetReview() != nil {
		call.Schema = prompt.ReviewSchema
	} else if request.GetTurn().GetReviewChange() != nil {
		call.Schema = prompt.ChangeReviewSchema
	}
	if len(rendered.GetTools()) > 0 {
		for _, tool := range prompt.Tools(request.GetTurn()) {
			description := strings.ReplaceAll(tool.Description, "Python", languageOf(taskOf(request.GetTurn())).Title)
			function := &openai.FunctionDefinition{Name: tool.Name, Description: description, Parameters: tool.Parameters}
			call.Tools = append(call.Tools, openai.Tool{Type: openai.ToolTypeFunction, Function: function})
		}
	}
	response, err := r.client.Complete(ctx, call)
	if err != nil {
		return nil, err
	}
	response.RequestedModel = call.Model
	response.Usage.CostUsd, response.Priced = s.prices.cost(response)
	return response, nil
}

// standIn returns the response for a reply that no endpoint gave, and so came with no token counts.
func standIn(name string, rendered *generatorv1.Prompt, reply string) *generatorv1.GenerateResponse {
	return &generatorv1.GenerateResponse{
		Reply: reply, RequestedModel: name, AnsweringModel: name, FinishReason: "stop",
		Usage: &corev1.Usage{
			Calls: 1, TokensEstimated: true,
			PromptTokens: int32(chat.EstimateTokens(chat.PromptBytes(rendered))), CompletionTokens: int32(chat.EstimateTokens(len(reply))),
		},
	}
}

func (r role) noModel() error {
	return chat.Errorf("NO_MODEL", "no model is set: set %s, with %s and %s_BASE_URL as its provider needs, in the environment or in .env",
		r.NameSetting, r.Endpoint.KeySetting, r.Endpoint.Prefix)
}

// Render implements GeneratorService.
func (s *Server) Render(_ context.Context, request *generatorv1.RenderRequest) (*generatorv1.RenderResponse, error) {
	version, err := rules.Parse(request.GetRulesVersion(), rules.Current)
	if err != nil {
		return nil, err
	}
	response := &generatorv1.RenderResponse{}
	for i, turn := range request.GetTurns() {
		rendered, err := prompt.For(version).Render(turn)
		if err != nil {
			return nil, status.Errorf(codes.InvalidArgument, "turns[%d]: %v", i, err)
		}
		response.Prompts = append(response.Prompts, rendered)
	}
	return response, nil
}

// Parse implements GeneratorService.
func (s *Server) Parse(ctx context.Context, request *generatorv1.ParseRequest) (*generatorv1.ParseResponse, error) {
	version, err := rules.Parse(request.GetRulesVersion(), rules.Current)
	if err != nil {
		return nil, err
	}
	response := &generatorv1.ParseResponse{}
	for _, exchange := range request.GetExchanges() {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		answer, failure := parse(version, exchange.GetTurn(), exchange.GetResponse())
		response.Results = append(response.Results, &generatorv1.Parsed{Answer: answer, Failure: failure})
	}
	return response, nil
}

// Extract implements GeneratorService.
func (s *Server) Extract(ctx context.Context, request *generatorv1.ExtractRequest) (*generatorv1.ExtractResponse, error) {
	version, err := rules.Parse(request.GetRulesVersion(), rules.Current)
	if err != nil {
		return nil, err
	}
	response := &generatorv1.ExtractResponse{}
	for _, raw := range request.GetReplies() {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		response.Extractions = append(response.Extractions, extractCode(version, raw.GetTask(), raw.GetText()))
	}
	return response, nil
}

// Describe implements GeneratorService.
func (s *Server) Describe(ctx context.Context, request *generatorv1.DescribeRequest) (*generatorv1.DescribeResponse, error) {
	var probeCoder, probeReviewer func() error
	if request.GetProbe() {
		probeCoder, probeReviewer = s.prober(ctx, s.coder), s.prober(ctx, s.reviewer)
		if s.coder.asksLike(s.reviewer) {
			probeReviewer = probeCoder
		}
	}
	reviewer := make(chan *generatorv1.ModelInfo)
	go func() { reviewer <- s.describe(s.reviewer, probeReviewer) }()
	coder := s.describe(s.coder, probeCoder)
	return &generatorv1.DescribeResponse{Coder: coder, Reviewer: <-reviewer}, nil
}

// prober returns a function that calls a role's model, at most once.
func (s *Server) prober(ctx context.Context, r role) func() error {
	return sync.OnceValue(func() error {
		text, err := prompt.For(rules.Current).Text("probe.tmpl", nil)
		if err != nil {
			return err
		}
		return r.client.Probe(ctx, chat.Request{
			Model: r.Name, ReasoningEffort: r.ReasoningEffort, ExtraBody: r.ExtraBody,
			Prompt: &generatorv1.Prompt{Messages: []*generatorv1.Message{{Role: "user", Content: text}}},
		})
	})
}

// asksLike reports whether two roles send the same requests to the same account.
func (r role) asksLike(other role) bool {
	return r.client == other.client && r.Name == other.Name && r.ReasoningEffort == other.ReasoningEffort && reflect.DeepEqual(r.ExtraBody, other.ExtraBody)
}

func (s *Server) describe(r role, probe func() error) *generatorv1.ModelInfo {
	info := &generatorv1.ModelInfo{
		Model: r.Name, BaseUrl: r.client.BaseURL(), HasKey: r.Endpoint.Key != "",
		MaxTokens: int32(s.config.MaxTokens), Temperature: s.config.Temperature, ReasoningEffort: r.ReasoningEffort,
	}
	_, info.Priced = s.prices[r.Name]
	if len(r.Command) > 0 {
		info.Command = filepath.Base(r.Command[0])
	}
	var err error
	switch {
	case r.Name == "":
		err = r.noModel()
	case probe != nil:
		err = probe()
		info.Reachable = err == nil
	default:
		err = r.client.CheckKey()
	}
	info.Problem = rpc.Message(err)
	return info
}
