-- A service for several tenants, in the style of pg_dump.
SET statement_timeout = 0;
SET standard_conforming_strings = on;
\set VERBOSITY terse

CREATE SCHEMA billing;
CREATE TYPE public.mood AS ENUM ('calm', 'it''s {late}', 'a"b\c');
ALTER TYPE public.mood ADD VALUE 'new';
CREATE DOMAIN public.percent AS numeric(5,2) CONSTRAINT percent_check CHECK (((VALUE >= (0)::numeric) AND (VALUE <= (100)::numeric)));

CREATE FUNCTION public.touch() RETURNS trigger LANGUAGE plpgsql AS $_$
BEGIN
    -- CREATE TABLE never (a int);
    RETURN NEW;
END $_$;

CREATE TABLE public.countries (code character(2) PRIMARY KEY, name text NOT NULL UNIQUE);
CREATE TABLE public.tenants (
    id smallint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name character varying(40) NOT NULL,
    country character(2) NOT NULL REFERENCES public.countries,
    owner_id bigint NOT NULL,
    settings jsonb NOT NULL
);

CREATE TABLE public.users (
    id bigserial PRIMARY KEY,
    tenant_id smallint NOT NULL REFERENCES public.tenants (id) ON DELETE CASCADE,
    manager_id bigint REFERENCES public.users (id),
    email character varying(120) NOT NULL,
    first_name text NOT NULL CHECK (length(first_name) > 0),
    last_name text,
    full_name text GENERATED ALWAYS AS (first_name || ' ' || last_name) STORED,
    feeling public.mood NOT NULL,
    moods public.mood[],
    token uuid NOT NULL UNIQUE,
    last_ip inet,
    is_admin boolean DEFAULT false NOT NULL,
    created_at timestamp with time zone NOT NULL,
    updated_at timestamp with time zone NOT NULL,
    UNIQUE (tenant_id, id)
);
CREATE UNIQUE INDEX users_email ON public.users USING btree (lower((email)::text));
ALTER TABLE ONLY public.tenants ADD CONSTRAINT tenants_owner FOREIGN KEY (owner_id) REFERENCES public.users(id);
CREATE TRIGGER touched BEFORE UPDATE ON public.users FOR EACH ROW EXECUTE FUNCTION public.touch();

CREATE TABLE public.follows (
    follower_id bigint NOT NULL REFERENCES public.users,
    followed_id bigint NOT NULL REFERENCES public.users,
    PRIMARY KEY (follower_id, followed_id),
    CHECK (follower_id <> followed_id)
);

CREATE TABLE public.projects (
    tenant_id smallint NOT NULL REFERENCES public.tenants,
    id integer NOT NULL,
    lead_id bigint NOT NULL,
    code text NOT NULL CHECK (code LIKE 'PRJ-%'),
    done public.percent,
    starts_on date NOT NULL,
    ends_on date NOT NULL,
    stage text NOT NULL CHECK ((stage = ANY (ARRAY['plan'::text, 'build'::text]))),
    obsolete integer NOT NULL,
    PRIMARY KEY (tenant_id, id),
    FOREIGN KEY (tenant_id, lead_id) REFERENCES public.users (tenant_id, id),
    CHECK (ends_on > starts_on)
);
ALTER TABLE public.projects DROP COLUMN obsolete, ADD COLUMN budget numeric(12,2) NOT NULL CHECK (budget BETWEEN 10 AND 99);
ALTER TABLE public.projects RENAME COLUMN code TO "Code ""name""";

CREATE TABLE billing."Paid Invoices" (
    id serial,
    user_id bigint NOT NULL REFERENCES public.users,
    paid timestamp without time zone NOT NULL,
    "table" numeric(6,2) NOT NULL CHECK ("table" > 0),
    PRIMARY KEY (id, paid)
) PARTITION BY RANGE (paid);
CREATE TABLE billing.early PARTITION OF billing."Paid Invoices" FOR VALUES FROM ('2011-01-01') TO ('2011-02-01');
CREATE TABLE billing.late PARTITION OF billing."Paid Invoices" FOR VALUES FROM ('2031-05-01') TO ('2031-06-01');

CREATE TABLE public.notes (id serial PRIMARY KEY, body text DEFAULT '' NOT NULL);
CREATE VIEW public.admins AS SELECT id FROM public.users WHERE is_admin;
