# Stories about boxoffice.dot, with the nodes that someone who builds each should have read. Model-labelled, before the
# ranking was written. Tune only on `tuning`: `held_out` is for reporting.
tuning:
  - story: "Add user authentication to the API"
    relevant: [api_conventions, error_envelope, security_headers, jwt_access_tokens, refresh_rotation, identity_service, api_gateway, password_hashing, public_api]
  - story: "Support staff need to refund part of an order"
    relevant: [refund_flow, order_service, payment_service, support_console, audit_staff_actions, money_minor_units, idempotency_keys, double_entry]
  - story: "Send a reminder by SMS the day before the show"
    relevant: [notification_service, twilio, MessageChannel, job_scheduler, utc_times, translated_strings, message_templates]
  - story: "Add a nullable column for the sales channel to the orders table, and fill it in for old rows"
    relevant: [orders_db, backward_compatible_migrations, batched_backfill, order_service, repository_pattern]
  - story: "Accept PayPal at checkout"
    relevant: [PaymentProvider, payment_service, checkout_service, idempotency_keys, inbound_webhooks, no_card_data, money_minor_units, circuit_breaker]
  - story: "Door scanning must keep working when the venue's wifi drops"
    relevant: [scanner_app, offline_sync, signed_barcodes]
  - story: "Early-bird discount codes that expire at midnight"
    relevant: [promo_codes, pricing_service, money_minor_units, utc_times, Clock, Money]
  - story: "Notify an organizer's CRM whenever an order is paid"
    relevant: [webhook_dispatcher, hmac_signatures, domain_events, retry_with_backoff, dead_letter_queue, tenant_isolation]
  - story: "Bots are grabbing all the tickets in the first minute"
    relevant: [fraud_screening, waiting_room, rate_limiting, cloudflare, seat_holds]
  - story: "Organizers should be able to upload a banner image for a show"
    relevant: [media_service, presigned_uploads, BlobStore, s3_buckets, organizer_dashboard, catalog_service]
  - story: "Some buyers get the confirmation email twice"
    relevant: [notification_service, idempotent_consumer, sendgrid, transactional_outbox, retry_with_backoff]
  - story: "Add an accountant role that can see payouts but cannot edit shows"
    relevant: [rbac, organizer_dashboard, payout_service, tenant_isolation, audit_staff_actions, identity_service]
  - story: "When a performance is cancelled, give everyone their money back and tell them.\n\nAcceptance criteria:\n- Every paid order for the performance is refunded in full, including fees.\n- Tickets stop working at the door.\n- Each buyer gets one email, in their own language.\n- If the job is interrupted it can be run again without refunding anyone twice."
    relevant: [refund_flow, order_service, payment_service, ticket_service, notification_service, domain_events, idempotency_keys, idempotent_consumer, message_templates, double_entry, translated_strings]
  - story: "Page the on-call engineer when the payment error rate spikes"
    relevant: [tracing_and_metrics, grafana_cloud, payment_service, structured_logging]
  - story: "Rotate the key that signs JWTs without logging everybody out"
    relevant: [jwt_access_tokens, vault, refresh_rotation, identity_service, api_gateway, no_secrets_in_repo]
  - story: "The dashboard's sales chart still uses Redux; modernise it"
    relevant: [redux_store, react_query, organizer_dashboard, design_system, reporting_service]
  - story: "DB connections run out under load"
    relevant: [read_replicas, repository_pattern, orders_db, inventory_db, catalog_db, cache_aside]
  - story: "Roll the new basket out to 10% of visitors first"
    relevant: [feature_flags, canary_deploys, checkout_service, storefront]
held_out:
  - story: "Let buyers log in with their Google account"
    relevant: [oidc_login, identity_service, identity_db, jwt_access_tokens, pii_handling, storefront]
  - story: "Two customers were sold the same seat during Friday's on-sale. Find the race and fix it."
    relevant: [no_oversell, inventory_service, seat_holds, optimistic_locking, inventory_db, purchase_saga]
  - story: "Organizers want to download their attendee list as a spreadsheet"
    relevant: [async_exports, reporting_service, organizer_dashboard, tenant_isolation, pii_handling, rbac, BlobStore]
  - story: "The show page is slow when a big tour is announced"
    relevant: [catalog_service, cache_aside, latency_budget, redis, read_replicas, cloudflare, storefront]
  - story: "A customer asks us to delete their account and all personal data under GDPR"
    relevant: [anonymize_on_erasure, pii_handling, identity_service, identity_db, order_service, audit_staff_actions]
  - story: "CI fails at random on the checkout browser test"
    relevant: [playwright_e2e, green_main, build_pipeline, test_pyramid]
  - story: "Screen reader users cannot pick a seat"
    relevant: [wcag_aa, seat_map, storefront, design_system]
  - story: "Launch the storefront in German, with prices in euros"
    relevant: [translated_strings, locale_formatting, storefront, money_minor_units, message_templates, avalara, pricing_service]
  - story: "Move invoices out of the PHP monolith"
    relevant: [php_monolith, strangler_fig, legacy_mysql, no_shared_tables, feature_flags, money_minor_units]
  - story: "Add an endpoint that lists a partner's orders, page by page"
    relevant: [cursor_pagination, public_api, api_conventions, partner_api_keys, order_service, tenant_isolation, error_envelope]
  - story: "A buyer was charged twice after double-clicking Pay"
    relevant: [idempotency_keys, payment_service, checkout_service, purchase_saga, stripe]
  - story: "Search should tolerate typos in artist names"
    relevant: [search_service, opensearch, latency_budget]
  - story: "As a fan, I want to transfer a ticket to a friend, so that they can get in without me.\n\nThe friend gets an email with a link and must sign in to accept. After that the original QR code must no longer scan, and the ticket shows up in the friend's mobile app."
    relevant: [ticket_service, signed_barcodes, notification_service, identity_service, buyer_app, scanner_app, pii_handling, message_templates]
  - story: "Weekly settlement totals are off by a cent for some organizers"
    relevant: [payout_service, money_minor_units, Money, double_entry, ledger_db]
  - story: "Add a field to the OrderPaid event for the analytics team"
    relevant: [domain_events, event_schema_evolution, transactional_outbox, order_service, kafka, warehouse]
  - story: "Checkout hangs when the tax provider is down"
    relevant: [avalara, circuit_breaker, pricing_service, checkout_service, retry_with_backoff]
  - story: "Email past buyers a newsletter about upcoming concerts"
    relevant: [marketing_consent, notification_service, sendgrid, message_templates, pii_handling]
  - story: "Lock an account after repeated wrong passwords"
    relevant: [identity_service, rate_limiting, password_hashing, identity_db, error_envelope]
