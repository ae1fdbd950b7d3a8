package reports

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetricgrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetrichttp"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"

	"github.com/mcpbench/mcpbench/internal/version"
)

// Telemetry exports sessions by OTLP, as the standard OTEL_* variables say.
// It is safe for concurrent use, and a nil Telemetry does nothing.
type Telemetry struct {
	spans    *sdktrace.TracerProvider
	metrics  *sdkmetric.MeterProvider
	payloads bool
	// patience is how long Close waits for a collector that takes nothing.
	patience time.Duration
	accepted chan struct{}
	failure  atomic.Pointer[error]
}

// StartTelemetry returns nil unless the environment asks for an export. It
// takes over the otel SDK's error handler and logger.
//
// A live export drops what the collector cannot take, and delays Close by at
// most a second if the collector is dead. Any other waits for the collector.
func StartTelemetry(live bool) (*Telemetry, error) {
	traces, tracesErr := signalFromEnv("TRACES")
	metrics, metricsErr := signalFromEnv("METRICS")
	if err := cmp.Or(tracesErr, metricsErr); err != nil || !traces.on && !metrics.on {
		return nil, err
	}
	capture := strings.ToLower(os.Getenv("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"))
	t := &Telemetry{
		payloads: slices.Contains([]string{"true", "span_only", "span_and_event"}, capture),
		patience: 30 * time.Second, accepted: make(chan struct{}, 1),
	}
	otel.SetErrorHandler(otel.ErrorHandlerFunc(t.fail))
	otel.SetLogger(logr.Discard()) // it would print a malformed header, secret and all

	ctx := context.Background()
	service, err := resource.New(ctx,
		resource.WithAttributes(attribute.String("service.name", "mcpbench"), attribute.String("service.version", version.String())),
		resource.WithTelemetrySDK(), resource.WithFromEnv())
	t.fail(err) // the attributes that could be read are still good

	var batching []sdktrace.BatchSpanProcessorOption
	if !live {
		batching = append(batching, sdktrace.WithBlocking())
	} else if t.patience = time.Second; os.Getenv("OTEL_BSP_MAX_QUEUE_SIZE") == "" {
		// A simulated run makes spans far faster than any real session.
		batching = append(batching, sdktrace.WithMaxQueueSize(1<<16))
	}
	spanOptions := []sdktrace.TracerProviderOption{sdktrace.WithResource(service)}
	metricOptions := []sdkmetric.Option{sdkmetric.WithResource(service)}
	if traces.on {
		exporter, err := traces.spanExporter(ctx)
		if err != nil {
			return nil, err
		}
		spanOptions = append(spanOptions, sdktrace.WithBatcher(watchedExporter{exporter, t, !live}, batching...))
	}
	if metrics.on {
		exporter, err := metrics.metricExporter(ctx)
		if err != nil {
			return nil, err
		}
		metricOptions = append(metricOptions, sdkmetric.WithReader(sdkmetric.NewPeriodicReader(exporter)))
	}
	t.spans, t.metrics = sdktrace.NewTracerProvider(spanOptions...), sdkmetric.NewMeterProvider(metricOptions...)
	return t, nil
}

// Close sends what is left, and returns the first failure of the export.
func (t *Telemetry) Close() error {
	if t == nil {
		return nil
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	var closing sync.WaitGroup
	closing.Go(func() { t.fail(t.spans.Shutdown(ctx)) })
	closing.Go(func() { t.fail(t.metrics.Shutdown(ctx)) })
	go func() { closing.Wait(); cancel() }()
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-t.accepted:
		case <-time.After(t.patience):
			t.fail(fmt.Errorf("the collector did not answer within %s", t.patience))
			cancel()
		}
	}
	if err := t.failure.Load(); err != nil {
		return fmt.Errorf("export by OTLP: %w", *err)
	}
	return nil
}

func (t *Telemetry) fail(err error) {
	if err != nil {
		t.failure.CompareAndSwap(nil, &err)
	}
}

// A watchedExporter tells Close that the collector is alive.
type watchedExporter struct {
	sdktrace.SpanExporter
	t *Telemetry
	// giveUp spares a blocking export a timeout for every batch.
	giveUp bool
}

func (w watchedExporter) ExportSpans(ctx context.Context, spans []sdktrace.ReadOnlySpan) error {
	if w.giveUp && w.t.failure.Load() != nil {
		return errors.New("an earlier batch failed")
	}
	err := w.SpanExporter.ExportSpans(ctx, spans)
	if err == nil {
		select {
		case w.t.accepted <- struct{}{}:
		default:
		}
	}
	return err
}

// A signal is the part of the settings for traces or metrics that the
// exporters do not read for themselves.
type signal struct {
	on, grpc bool
	// local is set if no endpoint is named. The standard's default is plain
	// HTTP on localhost, where the exporters' own is TLS.
	local bool
}

func signalFromEnv(name string) (signal, error) {
	setting := func(key string) string {
		return strings.TrimSpace(cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_"+name+"_"+key), os.Getenv("OTEL_EXPORTER_OTLP_"+key)))
	}
	endpoint, protocol := setting("ENDPOINT"), strings.ToLower(setting("PROTOCOL"))
	s := signal{on: endpoint != "", grpc: protocol == "grpc", local: endpoint == ""}
	if exporters := strings.ToLower(os.Getenv("OTEL_" + name + "_EXPORTER")); exporters != "" {
		s.on = slices.Contains(strings.Split(strings.ReplaceAll(exporters, " ", ""), ","), "otlp")
	}
	if !s.on || strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true") {
		return signal{}, nil
	}
	// The exporters pass over a bad setting, and send elsewhere.
	if u, err := url.Parse(endpoint); !s.local && (err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https") {
		return s, errors.New("the OTLP endpoint is not an http or https URL\n  hint: set OTEL_EXPORTER_OTLP_ENDPOINT to one such as http://localhost:4318")
	}
	if !slices.Contains([]string{"", "grpc", "http/protobuf", "http/json"}, protocol) {
		return s, fmt.Errorf("unknown OTLP protocol %q\n  hint: set OTEL_EXPORTER_OTLP_PROTOCOL to http/protobuf or grpc", protocol)
	}
	return s, nil
}

func (s signal) spanExporter(ctx context.Context) (sdktrace.SpanExporter, error) {
	if s.grpc {
		return otlptracegrpc.New(ctx, onlyIf(s.local, otlptracegrpc.WithInsecure())...)
	}
	return otlptracehttp.New(ctx, onlyIf(s.local, otlptracehttp.WithInsecure())...)
}

func (s signal) metricExporter(ctx context.Context) (sdkmetric.Exporter, error) {
	if s.grpc {
		return otlpmetricgrpc.New(ctx, onlyIf(s.local, otlpmetricgrpc.WithInsecure())...)
	}
	return otlpmetrichttp.New(ctx, onlyIf(s.local, otlpmetrichttp.WithInsecure())...)
}

func onlyIf[T any](wanted bool, option T) []T {
	if wanted {
		return []T{option}
	}
	return nil
}
