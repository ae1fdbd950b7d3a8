// Package otlp sends sessions to an OpenTelemetry collector, as spans and
// histograms. It serves the mcpbench command, and may change.
package otlp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"

	"github.com/mcpbench/mcpbench/internal/version"
)

// An Exporter exports sessions by OTLP, as the standard OTEL_* variables say.
// It is safe for concurrent use, and a nil Exporter does nothing.
type Exporter struct {
	spans    *sdktrace.TracerProvider
	metrics  *sdkmetric.MeterProvider
	payloads bool
	// closeTimeout is how long Close waits for a collector that takes nothing.
	closeTimeout time.Duration
	accepted     chan struct{}
	failure      atomic.Pointer[error]
}

// Start returns nil unless the environment asks for an export. It
// takes over the otel SDK's error handler and logger.
//
// A live export drops what the collector cannot take, and delays Close by at
// most a second if the collector does not answer. Any other waits for the collector.
func Start(live bool) (*Exporter, error) {
	traces, tracesErr := signalFromEnv("TRACES")
	metrics, metricsErr := signalFromEnv("METRICS")
	if err := cmp.Or(tracesErr, metricsErr); err != nil || !traces.on && !metrics.on {
		return nil, err
	}
	capture := strings.ToLower(os.Getenv("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"))
	x := &Exporter{
		payloads:     slices.Contains([]string{"true", "span_only", "span_and_event"}, capture),
		closeTimeout: 30 * time.Second, accepted: make(chan struct{}, 1),
	}
	otel.SetErrorHandler(otel.ErrorHandlerFunc(x.fail))
	otel.SetLogger(logr.Discard()) // it would print a malformed header, secret and all

	ctx := context.Background()
	service, err := resource.New(ctx,
		resource.WithAttributes(attribute.String("service.name", "mcpbench"), attribute.String("service.version", version.String())),
		resource.WithTelemetrySDK(), resource.WithFromEnv())
	x.fail(err) // the attributes that could be read are still good

	var batching []sdktrace.BatchSpanProcessorOption
	if !live {
		batching = append(batching, sdktrace.WithBlocking())
	} else {
		x.closeTimeout = time.Second
		if os.Getenv("OTEL_BSP_MAX_QUEUE_SIZE") == "" {
			// A simulated run makes spans far faster than any real session.
			batching = append(batching, sdktrace.WithMaxQueueSize(1<<16))
		}
	}
	spanOptions := []sdktrace.TracerProviderOption{sdktrace.WithResource(service)}
	metricOptions := []sdkmetric.Option{sdkmetric.WithResource(service)}
	if traces.on {
		exporter, err := traces.spanExporter(ctx)
		if err != nil {
			return nil, err
		}
		spanOptions = append(spanOptions, sdktrace.WithBatcher(progressExporter{exporter, x, !live}, batching...))
	}
	if metrics.on {
		exporter, err := metrics.metricExporter(ctx)
		if err != nil {
			return nil, err
		}
		metricOptions = append(metricOptions, sdkmetric.WithReader(sdkmetric.NewPeriodicReader(exporter)))
	}
	x.spans, x.metrics = sdktrace.NewTracerProvider(spanOptions...), sdkmetric.NewMeterProvider(metricOptions...)
	return x, nil
}

// Close sends what is left, and returns the first failure of the export.
func (x *Exporter) Close() error {
	if x == nil {
		return nil
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	var closing sync.WaitGroup
	closing.Go(func() { x.fail(x.spans.Shutdown(ctx)) })
	closing.Go(func() { x.fail(x.metrics.Shutdown(ctx)) })
	go func() { closing.Wait(); cancel() }()
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-x.accepted:
		case <-time.After(x.closeTimeout):
			x.fail(fmt.Errorf("the collector did not answer within %s", x.closeTimeout))
			cancel()
		}
	}
	if err := x.failure.Load(); err != nil {
		return fmt.Errorf("export by OTLP: %w", *err)
	}
	return nil
}

func (x *Exporter) fail(err error) {
	if err != nil {
		x.failure.CompareAndSwap(nil, &err)
	}
}

// A progressExporter tells Close that the collector still takes spans.
type progressExporter struct {
	sdktrace.SpanExporter
	owner *Exporter
	// stopOnFailure spares a blocking export a timeout for every batch.
	stopOnFailure bool
}

func (w progressExporter) ExportSpans(ctx context.Context, spans []sdktrace.ReadOnlySpan) error {
	if w.stopOnFailure && w.owner.failure.Load() != nil {
		return errors.New("an earlier batch failed")
	}
	err := w.SpanExporter.ExportSpans(ctx, spans)
	if err == nil {
		select {
		case w.owner.accepted <- struct{}{}:
		default:
		}
	}
	return err
}
